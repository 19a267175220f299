//! The `.mcpb` archive.

use std::fs;
use std::io::{Cursor, Write as _};
use std::path::{Path, PathBuf};

use serde_json::Value;
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{System, ZipWriter};

use crate::cargo::{Package, Project};
use crate::failure::{Failure, Outcome};

/// A system on which hosts install bundles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Linux,
    MacOs,
    Windows,
}

impl Platform {
    pub fn of(triple: &str) -> Outcome<Self> {
        let found = triple.split('-').find_map(|part| match part {
            "linux" => Some(Self::Linux),
            "darwin" => Some(Self::MacOs),
            "windows" => Some(Self::Windows),
            _ => None,
        });
        found.ok_or_else(|| {
            Failure::usage(format_args!(
                "a bundle is for Linux, macOS or Windows, such as aarch64-apple-darwin, and not for {triple:?}"
            ))
        })
    }

    /// As Node.js calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Linux => "linux",
            Self::MacOs => "darwin",
            Self::Windows => "win32",
        }
    }

    pub fn entry_point(self, project: &Project) -> String {
        let suffix = if self == Self::Windows { ".exe" } else { "" };
        format!("server/{}{suffix}", project.bin)
    }
}

/// It holds no dates, so the same program gives the same digest.
pub fn zip(
    project: &Project,
    manifest: &Value,
    program: &Path,
    platform: Platform,
) -> Outcome<Vec<u8>> {
    let read = |path: &Path| fs::read(path).map_err(|error| Failure::file(path, error));
    let mut files = vec![
        (
            "manifest.json".into(),
            0o644,
            format!("{manifest:#}\n").into_bytes(),
        ),
        (platform.entry_point(project), 0o755, read(program)?),
    ];
    for path in notices(&project.package) {
        let name = path.file_name().unwrap_or_default().display().to_string();
        if files.iter().all(|(taken, ..)| *taken != name) {
            files.push((name, 0o644, read(&path)?));
        }
    }
    let write = || -> ZipResult<Vec<u8>> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, mode, bytes) in &files {
            let options = SimpleFileOptions::DEFAULT.system(System::Unix);
            archive.start_file(name, options.unix_permissions(*mode))?;
            archive.write_all(bytes)?;
        }
        Ok(archive.finish()?.into_inner())
    };
    write().map_err(|error| Failure::file(program, error))
}

/// The README and the licences.
fn notices(package: &Package) -> Vec<PathBuf> {
    let is_licence = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().display().to_string();
        let starts = ["LICENSE", "LICENCE", "COPYING", "NOTICE"];
        path.is_file() && starts.iter().any(|start| name.starts_with(start))
    };
    let beside = fs::read_dir(package.folder())
        .into_iter()
        .flatten()
        .flatten();
    let named = package.readme.iter().chain(&package.license_file);
    let mut all = Vec::from_iter(beside.map(|entry| entry.path()).filter(is_licence));
    all.extend(named.map(|file| package.folder().join(file)));
    all.sort();
    all
}
