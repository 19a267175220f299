//! Where each version of the server comes from.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::process::Stdio;
use std::time::SystemTime;
use std::{env, fs, io, mem};

use tempfile::TempPath;
use toolwright_client::Transport;

use super::watch::{Scope, Watch};
use crate::cargo::Selection;
use crate::failure::{Failure, Outcome};
use crate::install::stem;

/// When a program was built, and with what arguments it runs.
type Build = (SystemTime, Vec<String>);

pub enum Source {
    /// With the build that was last tried, whether or not it started.
    Package(Selection, Option<Build>),
    Command(PathBuf, Vec<OsString>),
}

/// A server that is ready to start.
pub struct Version {
    pub name: String,
    pub transport: Transport,
    _copy: Option<TempPath>,
}

impl Source {
    pub fn new(command: &[OsString], selection: &Selection) -> Outcome<Self> {
        let Some((program, arguments)) = command.split_first() else {
            return Ok(Self::Package(selection.clone(), None));
        };
        // One that is named by its path may be yet to be built.
        let by_path = || {
            path::absolute(program)
                .ok()
                .filter(|_| Path::new(program).components().count() > 1)
        };
        let found = which::which(program).ok().or_else(by_path);
        let found =
            found.ok_or_else(|| Failure::usage(format_args!("there is no program {program:?}")))?;
        Ok(Self::Command(found, arguments.into()))
    }

    pub async fn name(&self) -> String {
        match self {
            Self::Package(selection, _) => selection.find().await.map_or("dev".into(), |it| it.bin),
            Self::Command(program, _) => stem(program),
        }
    }

    /// Builds what must be built, and gives nothing if that has been tried before.
    ///
    /// Tells `watch` of the sources first, so that no save is missed and a failure can be mended.
    pub async fn prepare(
        &mut self,
        watch: &mut Watch,
        must_restart: bool,
    ) -> Outcome<Option<Version>> {
        let here = env::current_dir().map_err(|error| Failure::file(".".as_ref(), error))?;
        match self {
            Self::Package(selection, tried) => {
                tried.take_if(|_| must_restart);
                package(selection, &here, watch, tried).await
            }
            Self::Command(program, arguments) => {
                watch.add(&here, Scope::Code);
                // An interpreter is no part of the project, even in a virtual environment there.
                let is_own = program.starts_with(&here)
                    && !program.ancestors().any(|it| it.join("pyvenv.cfg").exists());
                if is_own {
                    watch.add(program, Scope::Named);
                }
                if !must_restart {
                    return Ok(None);
                }
                let is_locked = is_own
                    && program
                        .extension()
                        .is_some_and(|it| it.eq_ignore_ascii_case("exe"));
                let copy = match is_locked {
                    true => Some(copy_of(program).await?),
                    false => None,
                };
                Ok(Some(Version {
                    name: stem(&*program),
                    transport: Transport::command(copy.as_deref().unwrap_or(program))
                        .args(&*arguments),
                    _copy: copy,
                }))
            }
        }
    }
}

async fn package(
    selection: &Selection,
    here: &Path,
    watch: &mut Watch,
    tried: &mut Option<Build>,
) -> Outcome<Option<Version>> {
    // Even a manifest that Cargo cannot read is watched.
    let mut manifests = here.ancestors().map(|folder| folder.join("Cargo.toml"));
    if let Some(nearest) = manifests.find(|file| file.exists()) {
        watch.add(&nearest, Scope::Inputs);
    }
    let project = selection.find().await?;
    watch.skip(&project.target_directory);
    let shared = ["Cargo.toml", "Cargo.lock"].map(|file| project.workspace_root.join(file));
    for path in project.sources.iter().chain(&shared) {
        watch.add(path, Scope::Inputs);
    }

    let program = project
        .build(&["--quiet", "--color=never"], Stdio::piped())
        .await?;
    let built = fs::metadata(&program).and_then(|found| found.modified());
    let build = built.ok().map(|time| (time, project.metadata.args.clone()));
    if build.is_some() && mem::replace(tried, build.clone()) == build {
        return Ok(None);
    }
    let copy = copy_of(&program).await?;
    Ok(Some(Version {
        name: project.bin,
        transport: Transport::command(&*copy).args(project.metadata.args),
        _copy: Some(copy),
    }))
}

/// Windows lets no build replace a program that is running, and on any system a restart after a
/// crash must not pick up a build that was refused. Beside the original, it finds the same files.
async fn copy_of(program: &Path) -> Outcome<TempPath> {
    let original = program.to_owned();
    let copy = move || -> io::Result<TempPath> {
        let (folder, prefix) = (
            original.parent().unwrap_or(&original),
            format!(".{}-dev-", stem(&original)),
        );
        // There a host ends this process without warning, and a copy that is in use cannot be deleted.
        for old in fs::read_dir(folder)?.flatten().filter(|_| cfg!(windows)) {
            if old.file_name().to_string_lossy().starts_with(&prefix) {
                _ = fs::remove_file(old.path());
            }
        }
        let copy = tempfile::Builder::new()
            .prefix(&prefix)
            .suffix(env::consts::EXE_SUFFIX)
            .tempfile_in(folder)?
            .into_temp_path();
        fs::copy(&original, &copy)?;
        Ok(copy)
    };
    let copied = tokio::task::spawn_blocking(copy).await;
    (copied.unwrap_or_else(|error| Err(error.into())))
        .map_err(|error| Failure::file(program, error))
}
