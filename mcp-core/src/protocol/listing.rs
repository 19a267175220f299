//! A list that is serialized once and sent whole or in pages.

use std::fmt::Write as _;
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::Revision;
use super::adapt::adapt_listing;
use crate::schema::InOrder;
use crate::wire::RpcError;

#[derive(Clone, Default)]
pub(crate) struct Listing {
    /// The entries' JSON, each followed by a comma.
    text: String,
    starts: Vec<usize>,
}

pub(crate) struct Page {
    listing: Arc<Listing>,
    bytes: Range<usize>,
    pub(super) next_cursor: Option<String>,
}

impl Page {
    /// The entries' JSON, separated by commas.
    pub(super) fn items(&self) -> &str {
        let items = &self.listing.text[self.bytes.clone()];
        items.strip_suffix(',').unwrap_or(items)
    }
}

impl Listing {
    pub(crate) fn push(&mut self, entry: &Value, revision: Revision) {
        self.starts.push(self.text.len());
        _ = write!(self.text, "{},", InOrder(&adapt_listing(entry, revision)));
    }

    /// Adds an item of an extension, which no revision changes.
    pub(crate) fn push_as_it_is(&mut self, item: &Value) {
        self.starts.push(self.text.len());
        _ = write!(self.text, "{item},");
    }

    /// The entries whose place in `keeps` is true.
    pub(crate) fn filtered(&self, keeps: impl Iterator<Item = bool>) -> Self {
        let mut kept = Self {
            text: String::with_capacity(self.text.len()),
            starts: Vec::with_capacity(self.starts.len()),
        };
        for (index, _) in keeps.enumerate().filter(|&(_, keep)| keep) {
            kept.starts.push(kept.text.len());
            kept.text += &self.text[self.offset(index)..self.offset(index + 1)];
        }
        kept
    }

    fn offset(&self, position: usize) -> usize {
        (self.starts.get(position).copied()).unwrap_or(self.text.len())
    }

    /// A cursor is the position of its page's first entry, and the length that the list had then.
    /// So one that was made up is refused, and one that the list has shrunk past is not.
    pub(crate) fn page(
        self: Arc<Self>,
        cursor: Option<&str>,
        size: Option<usize>,
    ) -> Result<Page, RpcError> {
        let first: usize = match cursor {
            None | Some("") => 0,
            Some(cursor) => size.and(position(cursor)).ok_or_else(|| {
                RpcError::invalid_params("this server did not give out that `cursor`")
            })?,
        };
        let next = first.saturating_add(size.unwrap_or(usize::MAX));
        Ok(Page {
            bytes: self.offset(first)..self.offset(next),
            next_cursor: (next < self.starts.len())
                .then(|| format!("{next}/{}", self.starts.len())),
            listing: self,
        })
    }
}

fn position(cursor: &str) -> Option<usize> {
    let (position, length) = cursor.split_once('/')?;
    let (position, length) = (position.parse().ok()?, length.parse().ok()?);
    (1..length).contains(&position).then_some(position)
}
