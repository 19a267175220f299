//! Reading a host's file, and replacing it in one step.

use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Claude Code keeps history in its file, which can grow to many megabytes.
const LARGEST_MIB: u64 = 64;
const MOST_LINKS: usize = 40;

/// A file as it was when it was read. It need not exist.
pub struct SettingsFile {
    /// Past any symbolic links, so that they stay links.
    target: PathBuf,
    bytes: Vec<u8>,
}

impl SettingsFile {
    pub fn read(path: &Path) -> io::Result<Self> {
        let target = follow_links(std::path::absolute(path)?);
        let bytes = read_or_empty(&target)?;
        Ok(Self { target, bytes })
    }

    pub fn text(&self) -> io::Result<String> {
        match encoding_rs::UTF_8.decode(&self.bytes) {
            (text, _, false) => Ok(text.into_owned()),
            (_, encoding, true) => Err(io::Error::other(format!(
                "it is not valid {}; save it as UTF-8",
                encoding.name()
            ))),
        }
    }

    /// Writes plain UTF-8, the one encoding that every host reads. A new file is private to the
    /// user, since entries can hold keys.
    pub fn replace(&self, text: &str) -> io::Result<()> {
        let folder = self.target.parent().unwrap_or(&self.target);
        fs::create_dir_all(folder)?;
        let mut draft = NamedTempFile::new_in(folder)?;
        if let Ok(old) = fs::metadata(&self.target) {
            if old.permissions().readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            #[cfg(unix)]
            keep_owner(draft.as_file(), &old)?;
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        if read_or_empty(&self.target)? != self.bytes {
            return Err(io::Error::other(
                "another program is writing to it; try again",
            ));
        }
        draft.persist(&self.target)?;
        Ok(())
    }
}

/// Unlike `canonicalize`, this also follows a link to a file that is yet to be made.
fn follow_links(mut path: PathBuf) -> PathBuf {
    for _ in 0..MOST_LINKS {
        let Ok(next) = fs::read_link(&path) else {
            break;
        };
        path.pop();
        path.push(next);
    }
    path
}

fn read_or_empty(path: &Path) -> io::Result<Vec<u8>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a file")),
        Ok(found) if found.len() > LARGEST_MIB << 20 => Err(io::Error::other(format!(
            "it is larger than {LARGEST_MIB} MiB"
        ))),
        _ => fs::read(path),
    }
}

/// Under `sudo`, the file would otherwise pass to root.
#[cfg(unix)]
fn keep_owner(draft: &fs::File, old: &fs::Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt as _, fchown};

    let new = draft.metadata()?;
    if (new.uid(), new.gid()) == (old.uid(), old.gid()) {
        return Ok(());
    }
    fchown(draft, Some(old.uid()), Some(old.gid()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_since_the_read_is_not_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mcp.json");
        let file = SettingsFile::read(&path).unwrap();
        fs::write(&path, "theirs").unwrap();

        let refusal = file.replace("ours").unwrap_err();
        assert!(refusal.to_string().contains("another program"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "theirs");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
