//! Serving one server's tools from another.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use super::apps::CarriedPage;
use super::group::Merged;
use super::{Inner, Server};
use crate::error::BuildError;
use crate::sync::lock;
use crate::{Tool, report};

/// Keeps a parent's table in step with the mounted server that owns this value.
pub(super) struct Mount {
    parent: Weak<Inner>,
    /// The parent's group that the tools join.
    merged: Merged,
    prefix: String,
    /// What this mount has added, so that it never removes a namesake of the parent's own.
    added: HashMap<String, Weak<Tool>>,
    pages: Vec<CarriedPage>,
}

pub(super) fn mount(parent: &Server, prefix: String, home: &Server) -> Result<(), BuildError> {
    parent.note_rules(home.has_rules());
    let mut mount = Mount {
        parent: Arc::downgrade(&parent.inner),
        merged: parent.merged.clone(),
        prefix,
        added: HashMap::new(),
        pages: Vec::new(),
    };
    let mut mounts = lock(&home.inner.mounts);
    let mut problems = Vec::new();
    for tool in home.inner.tools.entries() {
        if let Err(error) = mount.add(parent, &tool, home) {
            problems.extend(error.problems().map(str::to_owned));
        }
    }
    mounts.push(mount);
    BuildError::unless_empty(problems)
}

impl Mount {
    /// Returns whether the parent is still there.
    pub(super) fn follow_addition(&mut self, tool: &Arc<Tool>, home: &Server) -> bool {
        let Some(parent) = self.parent() else {
            return false;
        };
        if let Err(error) = self.add(&parent, tool, home) {
            report::failure("mounting", &error.to_string());
        }
        true
    }

    /// Returns whether the parent is still there.
    pub(super) fn follow_removal(&mut self, name: &str) -> bool {
        let Some(parent) = self.parent() else {
            return false;
        };
        let name = format!("{}{name}", self.prefix);
        if let (Some(added), Some(current)) =
            (self.added.remove(&name), parent.inner.tools.get(&name))
            && added.ptr_eq(&Arc::downgrade(&current))
        {
            parent.tools().remove(&name);
        }
        self.pages
            .retain_mut(|page| page.is_shown_without(&name, &parent));
        true
    }

    fn add(&mut self, parent: &Server, tool: &Arc<Tool>, home: &Server) -> Result<(), BuildError> {
        if tool.definition.stays_at_home {
            return Ok(());
        }
        let name = format!("{}{}", self.prefix, tool.name());
        let mut mounted = tool.mounted(&name, home);
        if let Some(linked) = tool.linked {
            (linked.carry)(&mut mounted, &mut self.pages, parent, home);
        }
        let mounted = parent.tools().insert(mounted)?;
        self.added.insert(name, Arc::downgrade(&mounted));
        Ok(())
    }

    fn parent(&self) -> Option<Server> {
        let (inner, merged) = (self.parent.upgrade()?, self.merged.clone());
        Some(Server { inner, merged })
    }
}
