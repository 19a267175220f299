//! Building a tree from a peer's JSON, in bounded memory.
//!
//! As a `Value`, `{"a":1}` takes nearly a hundred times its text. So a limit on the length of
//! messages is no limit on their trees, and each is measured before it is built.

use serde_json::Value;

use super::{MAX_DEPTH, RpcError, Scanner};

/// What the allocator takes for a short string.
const STRING_BYTES: usize = 32;
/// An array may have room for twice its items.
const ITEM_BYTES: usize = 2 * size_of::<Value>();
/// A node of a B-tree has room for 11 members, and is left with 6 when it splits.
const NODE_BYTES: usize = 11 * (size_of::<String>() + size_of::<Value>()) + 24;

/// The memory that some trees may take in all, besides the text of their strings.
#[derive(Clone, Copy, Debug)]
pub struct TreeBudget {
    limit: usize,
    used: usize,
}

/// The tree of a client's JSON, or the refusal of what `subject` names.
pub(crate) fn small_tree(subject: &str, json: &str) -> Result<Value, RpcError> {
    let refusal = |fault| RpcError::invalid_params(format_args!("{subject} {fault}"));
    { TreeBudget::SMALL }.parse(json).map_err(refusal)
}

impl TreeBudget {
    /// For what only accompanies the work, such as an error's `data` or a question.
    pub const SMALL: Self = Self::new(8 << 20);

    pub(crate) const fn new(limit: usize) -> Self {
        Self { limit, used: 0 }
    }

    /// For a result, where a message may be this long.
    pub fn for_result(max_message_bytes: usize) -> Self {
        Self::new(max_message_bytes.saturating_mul(4).max(Self::SMALL.limit))
    }

    /// An equal share for each of `count` messages.
    pub(super) fn divided(self, count: usize) -> Self {
        Self::new(self.limit / count)
    }

    /// The tree of `json`. The error completes a sentence about it.
    pub fn parse(&mut self, json: &str) -> Result<Value, String> {
        // If the JSON itself stops the scanner, serde_json can say why.
        self.charge_for(&mut Scanner::new(json, MAX_DEPTH));
        self.charge(0)?;
        serde_json::from_str(json).map_err(|error| format!("cannot be read: {error}"))
    }

    pub(crate) fn charge(&mut self, bytes: usize) -> Result<(), String> {
        self.used = self.used.saturating_add(bytes);
        match self.used <= self.limit {
            true => Ok(()),
            false => Err(format!(
                "has too many values: they would take over {} MiB of memory",
                self.limit >> 20
            )),
        }
    }

    /// Passes one value, unless the budget runs out first.
    fn charge_for(&mut self, scanner: &mut Scanner<'_>) -> Option<()> {
        let mut count = 0;
        match scanner.peek()? {
            b'{' => scanner.object(|scanner, _| {
                count += 1;
                let needs_node = count == 1 || count > 10 && count % 5 == 1;
                self.charge(STRING_BYTES + usize::from(needs_node) * NODE_BYTES)
                    .ok()?;
                self.charge_for(scanner)
            }),
            b'[' => scanner.list(*b"[]", |scanner| {
                count += 1;
                self.charge(if count == 1 {
                    2 * ITEM_BYTES
                } else {
                    ITEM_BYTES
                })
                .ok()?;
                self.charge_for(scanner)
            }),
            b'"' => self
                .charge(STRING_BYTES)
                .ok()
                .and(scanner.value().map(drop)),
            _ => scanner.value().map(drop),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_counts_structure_but_not_text_and_runs_out() {
        let mut budget = TreeBudget::new(3 * NODE_BYTES);
        let long = format!(r#"{{"a":"{}"}}"#, "{[,".repeat(10_000));
        assert!(budget.parse(&long).is_ok() && budget.parse(&long).is_ok());
        assert!(budget.parse(&long).unwrap_err().contains("too many values"));
        for dense in ["[[[[[[[[[[0]]]]]]]]]]", r#"{"":{"":{"":0}}}"#] {
            assert!(TreeBudget::new(NODE_BYTES).parse(dense).is_err());
        }
    }
}
