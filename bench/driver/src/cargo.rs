//! Everything that asks cargo. Each package is built by a command of its own, so that none
//! gets the features that another turns on.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::machine;

/// A package of this workspace, with the features to turn on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Package {
    pub name: &'static str,
    pub features: &'static str,
}

impl Package {
    /// Builds the release binary, and copies it to where other features will not replace it.
    pub fn build(self) -> Result<()> {
        eprintln!("building {} {}", self.name, self.features);
        let target = folder("target");
        stdout_of(
            self.cargo("build")
                .args(["--release", "--target-dir"])
                .arg(&target),
        )?;
        fs::create_dir_all(folder("target/contestants"))?;
        fs::copy(target.join("release").join(self.name), self.binary())?;
        Ok(())
    }

    pub fn binary(self) -> PathBuf {
        let name = format!("{}-{}", self.name, self.features);
        folder("target/contestants").join(name.trim_end_matches('-'))
    }

    /// Times a debug build from nothing, with no compiler cache.
    pub fn clean_build_time(self) -> Result<Duration> {
        let target = tempfile::tempdir_in(folder("target"))?;
        let mut build = self.cargo("build");
        build
            .args(["--offline", "--target-dir"])
            .arg(target.path())
            .env("RUSTC_WRAPPER", "");
        let start = Instant::now();
        stdout_of(&mut build)?;
        Ok(start.elapsed())
    }

    /// The distinct crates among the normal and build dependencies, at any depth.
    pub fn crates(self) -> Result<usize> {
        let options = ["--edges", "normal,build", "--prefix", "none"];
        let tree = stdout_of(self.cargo("tree").args(options))?;
        let dependencies = tree
            .lines()
            .skip(1)
            .map(|line| line.trim_end_matches(" (*)"));
        Ok(dependencies.collect::<BTreeSet<_>>().len())
    }

    fn cargo(self, subcommand: &str) -> Command {
        let mut command = tool("cargo");
        command.args([
            subcommand,
            "--quiet",
            "--package",
            self.name,
            "--features",
            self.features,
        ]);
        command
    }
}

/// Builds `toolwright`, of the main workspace. It leaves out HTTPS, which would compile C.
pub fn build_command() -> Result<()> {
    eprintln!("building the command");
    let mut build = tool("cargo");
    build
        .args([
            "build",
            "--quiet",
            "--release",
            "--manifest-path",
            "../Cargo.toml",
        ])
        .args([
            "--package",
            "toolwright-cli",
            "--no-default-features",
            "--target-dir",
        ]);
    stdout_of(build.arg(folder("target"))).map(drop)
}

pub fn command() -> PathBuf {
    folder("target/release/toolwright")
}

pub struct BuildTime {
    pub wall: Duration,
    /// Of cargo and all that it started. Other work on the machine hardly changes it.
    pub processor: Duration,
}

/// Times a debug build of the package in `package`, with no compiler cache but rustc's own.
pub fn timed_build(package: &Path, target: &Path) -> Result<BuildTime> {
    let mut build = tool("cargo");
    build
        .args(["build", "--quiet", "--target-dir"])
        .arg(target)
        .current_dir(package)
        .envs([("RUSTC_WRAPPER", ""), ("CARGO_INCREMENTAL", "1")]);
    let (start, used_before) = (Instant::now(), machine::processor_time_of_children()?);
    stdout_of(&mut build)?;
    Ok(BuildTime {
        wall: start.elapsed(),
        processor: machine::processor_time_of_children()? - used_before,
    })
}

/// The names of the workspace's packages.
pub fn members() -> Result<BTreeSet<String>> {
    #[derive(Deserialize)]
    struct Metadata {
        packages: Vec<Member>,
    }
    #[derive(Deserialize)]
    struct Member {
        name: String,
    }
    let json = stdout_of(tool("cargo").args(["metadata", "--no-deps", "--format-version=1"]))?;
    let metadata: Metadata = serde_json::from_str(&json)?;
    Ok(metadata
        .packages
        .into_iter()
        .map(|member| member.name)
        .collect())
}

pub fn compiler_version() -> Result<String> {
    stdout_of(tool("rustc").arg("--version"))
}

pub fn folder(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

fn tool(program: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder("")).stderr(Stdio::inherit());
    command
}

fn stdout_of(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}
