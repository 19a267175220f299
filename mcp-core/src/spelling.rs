//! Telling which name a peer meant, for "did you mean".

use crate::text::clip;
use crate::wire::RpcError;

/// No name this long is a typing mistake, and comparing all of it would be slow.
const LONGEST_NAME: usize = 128;

/// A name without its letter case and separators, so that `maxDepth` is spelt as `max_depth` is.
#[derive(Clone)]
pub struct Spelling {
    letters: Vec<char>,
}

impl Spelling {
    /// The spelling of `name`.
    pub fn of(name: &str) -> Self {
        let letters = (name.chars().take(LONGEST_NAME))
            .filter(|c| !matches!(c, '_' | '-' | ' ' | '.'))
            .flat_map(char::to_lowercase)
            .collect();
        Self { letters }
    }

    /// How many letters must be added, removed, changed or swapped to turn this into `other`.
    pub fn distance(&self, other: &Self) -> usize {
        strsim::osa_distance(
            &String::from_iter(&self.letters),
            &String::from_iter(&other.letters),
        )
    }

    /// The first of the names that are the fewest edits away, however many that is.
    pub fn nearest<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
        let (mut nearest, mut fewest) = (None, usize::MAX);
        for name in names {
            let other = Self::of(name);
            // It takes at least as many edits as the lengths differ by.
            let edits = (self.letters.len().abs_diff(other.letters.len()) < fewest)
                .then(|| self.distance(&other));
            if let Some(edits) = edits.filter(|&edits| edits < fewest) {
                (nearest, fewest) = (Some(name), edits);
            }
        }
        nearest
    }

    /// The refusal of a name that was not found, with the nearest that could be.
    pub fn unknown(kind: &str, name: &str, known: &mut dyn Iterator<Item = &str>) -> RpcError {
        let name = clip(name, 128);
        let hint = (Self::of(&name).nearest(known)).map(|real| format!(". Did you mean {real:?}?"));
        let message = format!("Unknown {kind} {name:?}{}", hint.unwrap_or_default());
        RpcError::new(RpcError::INVALID_PARAMS, message)
    }

    /// The distance, if it is so small for their length that one is a misspelling of the other.
    pub(crate) fn near_miss(&self, other: &Self) -> Option<usize> {
        let is_plural = |a: &Self, b: &Self| a.letters.strip_suffix(&['s']) == Some(&b.letters);
        let allowed = match self.letters.len().max(other.letters.len()) {
            ..=3 => usize::from(is_plural(self, other) || is_plural(other, self)),
            4..=8 => 1,
            LONGEST_NAME.. => return None,
            _ => 2,
        };
        let is_within = |&edits: &usize| within(&self.letters, &other.letters, edits);
        (self.letters.len().abs_diff(other.letters.len())..=allowed).find(is_within)
    }
}

/// Whether so many edits are enough. For one or two, this is far quicker than the whole distance.
fn within(a: &[char], b: &[char], edits: usize) -> bool {
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    match (&a[same..], &b[same..]) {
        ([], rest) | (rest, []) => rest.len() <= edits,
        _ if edits == 0 => false,
        (a, b) => {
            let is_swap = a.get(1) == Some(&b[0]) && b.get(1) == Some(&a[0]);
            let mut skips = [(1, 1), (1, 0), (0, 1)]
                .into_iter()
                .chain(is_swap.then_some((2, 2)));
            skips.any(|(from_a, from_b)| within(&a[from_a..], &b[from_b..], edits - 1))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_is_as_far_as_the_distance_says() {
        let ending = |n: u32| {
            (0..n % 5).map(move |at| ['a', 'b', 'c'][(n / 5 / 3_u32.pow(at) % 3) as usize])
        };
        let name = |n| Spelling::of(&"parameter".chars().chain(ending(n)).collect::<String>());
        let names: Vec<_> = (0..405).step_by(2).map(name).collect();
        for (a, b) in names.iter().flat_map(|a| names.iter().map(move |b| (a, b))) {
            assert_eq!(
                a.near_miss(b),
                Some(a.distance(b)).filter(|&edits| edits <= 2)
            );
        }
    }
}
