//! Where a skill, which another crate makes, joins a server.

use crate::server::ServerBuilder;

/// What [`ServerBuilder::skill`] takes.
pub trait IntoSkill {
    /// Adds its files, and the extension that lists them.
    fn add_to(self, server: ServerBuilder) -> ServerBuilder;
}

impl ServerBuilder {
    /// Serves a `toolwright::Skill`, which needs the feature `skills`. Its files become resources.
    ///
    /// ```no_run
    /// # use toolwright::prelude::*;
    /// let server = server!().skill(toolwright::Skill::from_dir("skills/plan-a-trip")?);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn skill(self, skill: impl IntoSkill) -> Self {
        skill.add_to(self)
    }
}
