//! The one table that serves both `list` and `call`.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::{Server, rules_allow};
use crate::ctx::Ctx;
use crate::definition::Definition;
use crate::protocol::{Listing, Revision};
use crate::spelling::Spelling;
use crate::sync::lock;
use crate::values::{Entry, EntryKind};
use crate::wire::RpcError;
use crate::{Prompt, Resource, Tool};

/// What a table holds.
pub(crate) trait Listed {
    const KIND: &'static str;

    fn definition(&self) -> &Definition;

    fn entry(&self) -> Entry<'_>;

    /// What requests find it by.
    fn key(&self) -> &str {
        self.definition().name()
    }

    /// Whether it is in the viewer's list.
    fn is_visible(&self, viewer: &Ctx) -> bool {
        rules_allow(viewer, &self.definition().merged, &self.entry())
    }
}

impl Listed for Tool {
    const KIND: &'static str = "tool";

    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn entry(&self) -> Entry<'_> {
        let scopes = &self.scopes;
        Entry {
            scopes,
            ..self.definition.entry(EntryKind::Tool)
        }
    }

    fn is_visible(&self, viewer: &Ctx) -> bool {
        let at_home = |(home, tool): &(Server, Arc<Tool>)| {
            !home.has_rules() || tool.is_visible(&viewer.clone().on(home.clone()))
        };
        self.shown_to.is_none_or(|is_shown_to| is_shown_to(viewer))
            && rules_allow(viewer, &self.definition.merged, &self.entry())
            && self.home.iter().all(at_home)
    }
}

impl Listed for Prompt {
    const KIND: &'static str = "prompt";

    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn entry(&self) -> Entry<'_> {
        self.definition.entry(EntryKind::Prompt)
    }
}

impl Listed for Resource {
    const KIND: &'static str = "resource";

    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn entry(&self) -> Entry<'_> {
        self.definition.entry(EntryKind::Resource)
    }

    fn key(&self) -> &str {
        &self.uri
    }

    fn is_visible(&self, viewer: &Ctx) -> bool {
        self.is_visible_as(viewer, &self.entry())
    }
}

/// Entries by key and in the order of their adding. A call keeps its entry alive past removal.
pub(crate) struct Table<T>(Mutex<Contents<T>>);

struct Contents<T> {
    by_key: HashMap<Arc<str>, (u64, Arc<T>)>,
    in_order: Vec<Row<T>>,
    /// The serialized list for each revision that has asked since the last change.
    listings: Vec<(Revision, Arc<Listing>)>,
}

struct Row<T> {
    /// Rises down the table, so that a row is found by halving.
    position: u64,
    key: Arc<str>,
    entry: Arc<T>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        let (by_key, in_order, listings) = Default::default();
        Self(Mutex::new(Contents {
            by_key,
            in_order,
            listings,
        }))
    }
}

impl<T: Listed> Table<T> {
    pub(crate) fn get(&self, key: &str) -> Option<Arc<T>> {
        lock(&self.0)
            .by_key
            .get(key)
            .map(|(_, entry)| Arc::clone(entry))
    }

    /// The entry, unless it is hidden from the viewer.
    pub(crate) fn find(&self, key: &str, viewer: Option<&Ctx>) -> Option<Arc<T>> {
        (self.get(key)).filter(|entry| viewer.is_none_or(|viewer| entry.is_visible(viewer)))
    }

    /// The refusal of a key that was not found, with the nearest that could be.
    pub(crate) fn unknown(&self, key: &str, viewer: Option<&Ctx>) -> RpcError {
        let entries = self.visible(viewer);
        Spelling::unknown(T::KIND, key, &mut entries.iter().map(|entry| entry.key()))
    }

    pub(crate) fn entries(&self) -> Vec<Arc<T>> {
        let rows = &lock(&self.0).in_order;
        rows.iter().map(|row| Arc::clone(&row.entry)).collect()
    }

    pub(crate) fn visible(&self, viewer: Option<&Ctx>) -> Vec<Arc<T>> {
        let mut entries = self.entries();
        entries.retain(|entry| viewer.is_none_or(|viewer| entry.is_visible(viewer)));
        entries
    }

    pub(crate) fn keys(&self) -> Vec<String> {
        let rows = &lock(&self.0).in_order;
        rows.iter().map(|row| row.key.to_string()).collect()
    }

    /// A viewer's list is cut out of the whole one, which stays serialized.
    pub(crate) fn listing(&self, revision: Revision, viewer: Option<&Ctx>) -> Arc<Listing> {
        let mut contents = lock(&self.0);
        let whole = Self::whole_listing(&mut contents, revision);
        let Some(viewer) = viewer else { return whole };
        let entries: Vec<_> =
            (contents.in_order.iter().map(|row| Arc::clone(&row.entry))).collect();
        // A rule may look at the tables.
        drop(contents);
        Arc::new(whole.filtered(entries.iter().map(|entry| entry.is_visible(viewer))))
    }

    fn whole_listing(contents: &mut Contents<T>, revision: Revision) -> Arc<Listing> {
        if let Some((_, listing)) = contents.listings.iter().find(|(kept, _)| *kept == revision) {
            return Arc::clone(listing);
        }
        let mut listing = Listing::default();
        for row in &contents.in_order {
            listing.push(&row.entry.definition().listing, revision);
        }
        let listing = Arc::new(listing);
        contents.listings.push((revision, Arc::clone(&listing)));
        listing
    }

    /// Returns false, and changes nothing, if the key is taken.
    pub(super) fn insert(&self, entry: &Arc<T>) -> bool {
        let mut contents = lock(&self.0);
        if contents.by_key.contains_key(entry.key()) {
            return false;
        }
        let position = contents.in_order.last().map_or(0, |row| row.position + 1);
        let (key, entry) = (Arc::<str>::from(entry.key()), Arc::clone(entry));
        contents
            .by_key
            .insert(Arc::clone(&key), (position, Arc::clone(&entry)));
        contents.in_order.push(Row {
            position,
            key,
            entry,
        });
        contents.listings.clear();
        true
    }

    /// Returns the entry, so that its destructor runs outside the lock.
    pub(super) fn remove(&self, key: &str) -> Option<Arc<T>> {
        let mut contents = lock(&self.0);
        let (position, entry) = contents.by_key.remove(key)?;
        let index = contents
            .in_order
            .partition_point(|row| row.position < position);
        contents.in_order.remove(index);
        contents.listings.clear();
        Some(entry)
    }
}
