//! Why a skill could not be read.

use std::fmt;
use std::path::Path;

use toolwright_core::internal::printable;

/// A mistake in a skill. It names the file, and in a `SKILL.md` the line.
///
/// ```
/// let text = "---\nname: Pack\ndescription: Pack a bag.\n---\n";
/// let error = toolwright::Skill::from_files([("SKILL.md", text)]).unwrap_err();
/// assert!(error.to_string().starts_with("SKILL.md:2: `name` must"));
/// ```
#[derive(Clone)]
pub struct SkillError {
    place: String,
    problem: String,
}

impl SkillError {
    pub(crate) fn new(file: impl AsRef<Path>, problem: impl fmt::Display) -> Self {
        Self {
            place: printable(&file.as_ref().to_string_lossy()),
            problem: printable(&problem.to_string()),
        }
    }

    pub(crate) fn on_line(mut self, line: u64) -> Self {
        self.place += &format!(":{line}");
        self
    }
}

impl fmt::Display for SkillError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.place, self.problem)
    }
}

// `main` prints its error this way.
impl fmt::Debug for SkillError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for SkillError {}
