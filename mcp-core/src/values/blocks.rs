//! The content of a result, which is most often one block and then needs no list.

use std::ops::Deref;
use std::{fmt, slice};

use super::Content;

#[derive(Clone)]
pub(crate) enum Blocks {
    One(Content),
    Many(Vec<Content>),
}

impl Deref for Blocks {
    type Target = [Content];

    fn deref(&self) -> &[Content] {
        match self {
            Self::One(block) => slice::from_ref(block),
            Self::Many(blocks) => blocks,
        }
    }
}

impl Default for Blocks {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl PartialEq for Blocks {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl fmt::Debug for Blocks {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}
