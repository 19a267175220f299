//! Reading a skill's folder.

use std::fs::File;
use std::io::{self, Read as _};
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::error::SkillError;
use crate::files::{Files, MAX_BYTES};

pub(crate) fn read(folder: &Path) -> Result<Files, SkillError> {
    let root = (folder.canonicalize()).map_err(|error| SkillError::new(folder, error))?;
    if !root.is_dir() {
        let problem = "is not a folder: give the one that holds `SKILL.md`";
        return Err(SkillError::new(folder, problem));
    }
    let walk = (WalkDir::new(folder).follow_links(true).sort_by_file_name()).into_iter();
    let mut files = Files::default();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !entry.is_hidden()) {
        match entry {
            Ok(entry) => add(&entry, &root, &mut files)
                .map_err(|problem| SkillError::new(entry.path(), problem))?,
            Err(error) => {
                let path = error.path().unwrap_or(folder);
                // A link that leads nowhere fails before it can be left out. Editors lock with one.
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                if error.depth() == 0 || !name.starts_with('.') {
                    return Err(match error.io_error() {
                        Some(cause) => SkillError::new(path, cause),
                        None => SkillError::new(path, "is a link to a folder that holds it"),
                    });
                }
            }
        }
    }
    Ok(files)
}

/// What the folder is called: as it was given, and behind any link.
pub(crate) fn names(folder: &Path) -> Vec<String> {
    let real = folder.canonicalize().unwrap_or_default();
    let names = [folder, &real].into_iter().filter_map(Path::file_name);
    names.map(|name| name.to_string_lossy().into()).collect()
}

fn add(entry: &DirEntry, root: &Path, files: &mut Files) -> io::Result<()> {
    let real = entry.path().canonicalize()?;
    if !real.starts_with(root) {
        return Err(io::Error::other("is a link that leads out of the skill"));
    }
    if entry.file_type().is_dir() {
        return Ok(());
    }
    // Opening a pipe would wait forever.
    if !entry.file_type().is_file() {
        return Err(io::Error::other("is neither a file nor a folder"));
    }
    let names: Option<Vec<_>> = (entry.relative_path().iter().map(|name| name.to_str())).collect();
    let names = names.ok_or_else(|| io::Error::other("has a name that is not Unicode"))?;
    let mut bytes = Vec::new();
    let most = MAX_BYTES as u64 + 1;
    File::open(real)?.take(most).read_to_end(&mut bytes)?;
    (files.add(&names.join("/"), &bytes)).map_err(io::Error::other)
}
