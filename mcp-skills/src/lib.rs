//! Agent Skills for Toolwright's servers. Use it through `toolwright`, with the feature `skills`.
//!
//! Each file of a skill is an ordinary resource, and the methods of the extension only read the
//! server's table of those. So rules of visibility cover skills as they cover everything else.

mod error;
mod files;
mod folder;
mod frontmatter;
mod methods;
mod resources;

use std::fmt;
use std::path::Path;

use toolwright_core::ServerBuilder;
use toolwright_core::internal::IntoSkill;

pub use error::SkillError;
use files::{Files, MAIN};
use frontmatter::Frontmatter;

/// Instructions for an agent: a `SKILL.md`, and the files that it refers to. Needs the feature
/// `skills`.
///
/// ```
/// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
/// # #[tokio::main] async fn main() -> Result<()> {
/// use toolwright::Skill;
///
/// let text = "---\nname: pack\ndescription: Pack a bag for a trip.\n---\nStart with socks.\n";
/// let client = TestClient::new(server!().skill(Skill::from_files([("SKILL.md", text)])?));
///
/// let listed = client.request("skills/list", json!({})).await?;
/// assert_eq!(listed["skills"][0]["uri"], "skill://pack/SKILL.md");
/// assert_eq!(client.read("skill://pack/SKILL.md").await?[0].as_text(), Some(text));
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use = "a skill does nothing until it is added to a server"]
pub struct Skill {
    frontmatter: Frontmatter,
    files: Files,
}

impl Skill {
    /// Reads a skill's folder, now and only now. Hidden files and folders are left out.
    ///
    /// ```no_run
    /// # use toolwright::prelude::*;
    /// let server = server!().skill(toolwright::Skill::from_dir("skills/plan-a-trip")?);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`from_files`](Self::from_files), and if a file cannot be read, a link leads out of the
    /// folder, or the skill's name is not the folder's.
    pub fn from_dir(folder: impl AsRef<Path>) -> Result<Self, SkillError> {
        let folder = folder.as_ref();
        Self::new(folder::read(folder)?, folder, &folder::names(folder))
    }

    /// Takes each file's path within the skill, and its text or bytes.
    ///
    /// Give it `include_str!` or `include_bytes!` to have the skill inside your program.
    ///
    /// ```
    /// let main = "---\nname: pack\ndescription: Pack a bag.\n---\nSee lists/beach.md.\n";
    /// let skill = toolwright::Skill::from_files([("SKILL.md", main), ("lists/beach.md", "- Towel")])?;
    /// # Ok::<(), toolwright::SkillError>(())
    /// ```
    ///
    /// # Errors
    /// If `SKILL.md` is missing or has a mistake, a path is taken or leads out of the skill, or
    /// there are more than 512 files or 16 MiB.
    pub fn from_files(
        files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
    ) -> Result<Self, SkillError> {
        let mut all = Files::default();
        for (path, bytes) in files {
            let path = path.as_ref();
            (all.add(path, bytes.as_ref())).map_err(|problem| SkillError::new(path, problem))?;
        }
        Self::new(all, Path::new(""), &[])
    }

    fn new(files: Files, folder: &Path, folder_names: &[String]) -> Result<Self, SkillError> {
        let main = folder.join(MAIN);
        let missing = || SkillError::new(&main, "is missing, and every skill needs it");
        let frontmatter = Frontmatter::read(files.main().ok_or_else(missing)?, folder_names)
            .map_err(|(line, problem)| SkillError::new(&main, problem).on_line(line))?;
        Ok(Self { frontmatter, files })
    }
}

impl IntoSkill for Skill {
    fn add_to(self, server: ServerBuilder) -> ServerBuilder {
        resources::of(&self.frontmatter, &self.files)
            .fold(server, ServerBuilder::resource)
            .extension(methods::extension())
    }
}

impl fmt::Debug for Skill {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.frontmatter.name;
        formatter.debug_tuple("Skill").field(name).finish()
    }
}
