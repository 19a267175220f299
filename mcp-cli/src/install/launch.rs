//! Turning a command that works in the user's shell into one that works in a host.
//!
//! A host has a bare `PATH`, few other variables, and a working folder of its own.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read as _;
use std::path::{self, Path, PathBuf};
use std::process::Stdio;
use std::{env, iter};

use crate::cargo::Selection;
use crate::failure::{Failure, Outcome};
use crate::session::interruptible;
use crate::terminal;

/// Programs that fetch or build a server and then run it.
const RUNNERS: &str =
    "bun bunx cargo deno docker go npm npx pipx pnpm pnpx podman poetry uv uvx yarn";
const INTERPRETERS: &str = "dotnet java node php py python python3 ruby";
/// After one of these, a runner reads relative paths from the folder that it names.
const CHANGES_FOLDER: [&str; 5] = ["--directory", "--cwd", "--dir", "--prefix", "-C"];
/// What a build needs besides the `PATH`, or it would start afresh or fail.
const BUILD_VARIABLES: [&str; 4] = ["CARGO_HOME", "CARGO_TARGET_DIR", "RUSTFLAGS", "RUSTUP_HOME"];

#[derive(Clone)]
pub struct Launch {
    /// The program's, without its ending.
    pub name: String,
    pub program: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

impl Launch {
    pub fn of(program: &str, args: &[String], env: &[(String, String)]) -> Outcome<Self> {
        let mut launch = Self {
            name: stem(program),
            program: locate(program)?,
            args: Vec::new(),
            env: env.iter().cloned().collect(),
        };
        launch.args = anchor_all(args, launch.is_among(RUNNERS));
        if launch.name == "cargo" {
            launch.anchor_package();
        } else if let Some(folder) = interpreter_folder(launch.program.as_ref()) {
            let folders = iter::once(folder).chain(bare_path());
            launch.set_path(
                env::join_paths(folders)
                    .unwrap_or_default()
                    .into_string()
                    .ok(),
            );
        }
        Ok(launch)
    }

    /// `toolwright dev` in the current folder. A package is built now, as a host would not wait.
    pub async fn dev(
        selection: &Selection,
        command: &[String],
        env: &[(String, String)],
        builds: bool,
    ) -> Outcome<Self> {
        let text = |path: std::io::Result<PathBuf>| {
            let path = path.ok().and_then(|path| absolute(&path));
            path.ok_or_else(|| Failure::usage("a path of this program or folder is not UTF-8"))
        };
        let mut args = vec![
            "dev".into(),
            "--directory".into(),
            text(env::current_dir())?,
        ];
        let name = if let Some(program) = command.first() {
            locate(program)?;
            args.push("--".into());
            args.extend_from_slice(command);
            let folder = env::current_dir().unwrap_or_default();
            let is_script = command.len() > 1;
            stem(if is_script { folder } else { program.into() })
        } else {
            let project = selection.find().await?;
            if builds {
                interruptible(project.build(&[], Stdio::inherit())).await??;
            }
            args.extend(selection.arguments());
            project.bin
        };
        let mut launch = Self {
            name,
            program: text(env::current_exe())?,
            args,
            env: env.iter().cloned().collect(),
        };
        launch.keep_build_variables();
        Ok(launch)
    }

    /// Whether the program's name says nothing of the server.
    pub fn has_generic_name(&self) -> bool {
        self.is_among(RUNNERS) || self.is_among(INTERPRETERS)
    }

    fn is_among(&self, names: &str) -> bool {
        names.split(' ').any(|name| name == stem(&self.program))
    }

    /// Gives whether it did, which it does not if the entry has a `PATH` already.
    pub fn set_path(&mut self, folders: Option<String>) -> bool {
        let is_free = !self
            .env
            .keys()
            .any(|name| name.eq_ignore_ascii_case("PATH"));
        let folders = folders.filter(|_| is_free);
        folders
            .map(|it| self.env.insert("PATH".into(), it))
            .is_some()
    }

    fn keep_build_variables(&mut self) {
        self.set_path(users_path());
        for name in BUILD_VARIABLES {
            if let Ok(value) = env::var(name) {
                self.env.entry(name.into()).or_insert(value);
            }
        }
    }

    /// `cargo run` finds its package from the working folder.
    fn anchor_package(&mut self) {
        terminal::note(
            "warning: Cargo builds each time the host starts the server, and the host may not wait.\n  \
             Install the built program, or use --dev while you work on it.",
        );
        self.keep_build_variables();
        let own = || self.args.iter().take_while(|word| *word != "--");
        let here = env::current_dir().unwrap_or_default();
        let mut manifests = here.ancestors().map(|folder| folder.join("Cargo.toml"));
        if let Some(run) = own().position(|word| word == "run" || word == "r")
            && !own().any(|word| word.starts_with("--manifest-path"))
            && let Some(manifest) = manifests.find(|file| file.exists())
        {
            let option = format!("--manifest-path={}", manifest.display());
            self.args.insert(run + 1, option);
        }
    }
}

/// The folders that a program has when a desktop starts it.
pub fn bare_path() -> Vec<PathBuf> {
    match env::var_os("SystemRoot").filter(|_| cfg!(windows)) {
        Some(root) => vec![Path::new(&root).join("System32"), root.into()],
        None => ["/usr/bin", "/bin", "/usr/sbin", "/sbin"]
            .map(PathBuf::from)
            .into(),
    }
}

/// The shell's `PATH`, without what would mean another folder to a host.
pub fn users_path() -> Option<String> {
    let all = env::var_os("PATH")?;
    let folders = env::split_paths(&all).filter(|folder| folder.is_absolute());
    env::join_paths(folders).ok()?.into_string().ok()
}

/// Where the shell finds the `node` of `#!/usr/bin/env node`, if a host would find none or another.
fn interpreter_folder(script: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    File::open(script)
        .ok()?
        .take(256)
        .read_to_end(&mut start)
        .ok()?;
    let start = String::from_utf8_lossy(&start);
    let mut words = start.lines().next()?.strip_prefix("#!")?.split_whitespace();
    words.next().filter(|first| first.ends_with("/env"))?;
    let name = words.find(|word| !word.starts_with('-') && !word.contains('='))?;
    let found = path::absolute(which::which(name).ok()?).ok()?;
    let hosts = bare_path()
        .into_iter()
        .map(|it| it.join(name))
        .find(|it| it.exists());
    let folder = found.parent().filter(|_| hosts.as_ref() != Some(&found));
    folder.map(PathBuf::from)
}

/// Links are not resolved: a virtual environment's `python` is one.
fn locate(program: &str) -> Outcome<String> {
    let found = which::which(program)
        .ok()
        .and_then(|found| absolute(&found));
    found.ok_or_else(|| Failure::usage(format_args!("there is no program {program:?}")))
}

/// Makes the relative paths absolute. A bare word, such as `serve`, stays as it is even when a file
/// has that name.
fn anchor_all(words: &[String], is_for_runner: bool) -> Vec<String> {
    let mut anchored = words.to_vec();
    let mut previous = "";
    for (word, place) in words.iter().zip(&mut anchored) {
        let (option, value) = match word.split_once('=').filter(|_| word.starts_with('-')) {
            Some(joined) => joined,
            None => (previous, &**word),
        };
        let moves = is_for_runner && CHANGES_FOLDER.contains(&option);
        let is_path = moves
            || is_for_runner && option == "--project"
            || value.contains('.')
            || value.contains(path::is_separator);
        let path = Path::new(value);
        if let Some(absolute) =
            absolute(path).filter(|_| is_path && path.is_relative() && path.exists())
        {
            terminal::note(format_args!("note: {value} is written as {absolute}"));
            place.replace_range(word.len() - value.len().., &absolute);
        }
        if moves {
            break;
        }
        previous = word;
    }
    anchored
}

fn absolute(path: &Path) -> Option<String> {
    path::absolute(path)
        .ok()?
        .into_os_string()
        .into_string()
        .ok()
}

/// A program's name, without its folder and its ending.
pub fn stem(program: impl AsRef<Path>) -> String {
    let stem = program.as_ref().file_stem();
    stem.unwrap_or_default().display().to_string()
}
