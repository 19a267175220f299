//! Asking Cargo about a server's package, and having it built.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use serde::Deserialize;
use serde_json::Value;
use tokio::process::Command;

use crate::failure::{Failure, Outcome, Status};
use crate::metadata::Metadata;

/// The Cargo that started this process, or else the one on the `PATH`.
pub fn program() -> OsString {
    env::var_os("CARGO").unwrap_or_else(|| "cargo".into())
}

/// Which program of the workspace around the current folder is the server.
#[derive(Clone, Default, clap::Args)]
#[group(id = "selection")]
pub struct Selection {
    /// The server's package, in a workspace of several.
    #[arg(long, short, value_name = "NAME")]
    package: Option<String>,
    /// The server's program, in a package of several.
    #[arg(long, value_name = "NAME")]
    bin: Option<String>,
    /// Cargo features to turn on, separated by commas.
    #[arg(long, short = 'F')]
    features: Option<String>,
}

#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
    workspace_default_members: Vec<String>,
    workspace_root: PathBuf,
    target_directory: PathBuf,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Package {
    id: String,
    pub name: String,
    pub version: String,
    pub description: Option<String>,
    pub authors: Vec<String>,
    pub keywords: Vec<String>,
    pub license: Option<String>,
    pub license_file: Option<PathBuf>,
    pub readme: Option<PathBuf>,
    pub repository: Option<String>,
    pub homepage: Option<String>,
    pub documentation: Option<String>,
    /// The registries that it may go to, if not all.
    pub publish: Option<Vec<String>>,
    pub manifest_path: PathBuf,
    default_run: Option<String>,
    targets: Vec<Target>,
    dependencies: Vec<Dependency>,
    metadata: Value,
}

#[derive(Clone, Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

#[derive(Clone, Deserialize)]
struct Dependency {
    path: Option<PathBuf>,
}

/// A server that Cargo can build.
pub struct Project {
    pub package: Package,
    pub metadata: Metadata,
    pub bin: String,
    pub workspace_root: PathBuf,
    pub target_directory: PathBuf,
    /// The folders of the package, and of those that it depends on by path.
    pub sources: Vec<PathBuf>,
    features: Option<String>,
}

impl Selection {
    pub async fn find(&self) -> Outcome<Project> {
        let listing = ["metadata", "--no-deps", "--format-version=1"];
        let workspace: Workspace = serde_json::from_slice(&ask(&listing).await?)
            .map_err(|error| Failure::file("cargo metadata".as_ref(), error))?;
        let is_chosen = |package: &&Package| match &self.package {
            Some(name) => package.name == *name,
            None => workspace.workspace_default_members.contains(&package.id),
        };
        let mut programs = Vec::new();
        for package in workspace.packages.iter().filter(is_chosen) {
            let wanted = self.bin.as_ref().or(package.default_run.as_ref());
            let found = package.targets.iter().filter(|target| {
                target.kind == ["bin"] && wanted.is_none_or(|name| *name == target.name)
            });
            programs.extend(found.map(|target| (package, &*target.name)));
        }
        let [(package, bin)] = programs[..] else {
            let names: Vec<_> = programs.iter().map(|(_, name)| *name).collect();
            return Err(Failure::usage(match names.is_empty() {
                true => "there is no such program here: name one with --package or --bin".into(),
                false => format!("choose one of {} with --bin", names.join(", ")),
            }));
        };
        Ok(Project {
            metadata: Metadata::read(&package.metadata)
                .map_err(|cause| Failure::file(&package.manifest_path, cause))?,
            bin: bin.into(),
            sources: workspace.sources_of(package),
            package: package.clone(),
            workspace_root: workspace.workspace_root,
            target_directory: workspace.target_directory,
            features: self.features.clone(),
        })
    }

    /// The options that make this selection again.
    pub fn arguments(&self) -> impl Iterator<Item = String> {
        let options = [
            ("package", &self.package),
            ("bin", &self.bin),
            ("features", &self.features),
        ];
        (options.into_iter())
            .filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)))
    }
}

impl Workspace {
    fn sources_of(&self, package: &Package) -> Vec<PathBuf> {
        let mut folders = vec![package.folder().to_owned()];
        let mut next = 0;
        while let Some(folder) = folders.get(next).cloned() {
            let members = self.packages.iter().filter(|it| it.folder() == folder);
            for dependency in members.flat_map(|member| &member.dependencies) {
                folders.extend(dependency.path.clone().filter(|it| !folders.contains(it)));
            }
            next += 1;
        }
        folders
    }
}

impl Package {
    pub fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }
}

impl Project {
    /// Gives the built program. With a piped `stderr`, a failure holds the compiler's messages.
    pub async fn build(&self, options: &[&str], stderr: Stdio) -> Outcome<PathBuf> {
        let mut cargo = Command::new(program());
        cargo.args(["build", "--message-format=json-render-diagnostics"]);
        cargo
            .arg("--manifest-path")
            .arg(&self.package.manifest_path);
        cargo.args(["--bin", &self.bin]).args(options);
        if let Some(features) = &self.features {
            cargo.args(["--features", features]);
        }
        let output = finish(cargo.stderr(stderr)).await?;
        let messages = output.stdout.rsplit(|&byte| byte == b'\n');
        let built = messages
            .filter_map(|line| serde_json::from_slice::<Value>(line).ok())
            .find_map(|message| message["executable"].as_str().map(PathBuf::from));
        built.filter(|_| output.status.success()).ok_or_else(|| {
            let messages = String::from_utf8_lossy(&output.stderr);
            Failure::new(Status::Faulty, format_args!("the build failed\n{messages}"))
        })
    }
}

/// The target triple of this machine.
pub async fn host() -> Outcome<String> {
    let about = ask(&["--version", "--verbose"]).await?;
    let about = String::from_utf8_lossy(&about);
    let host = about.lines().find_map(|line| line.strip_prefix("host: "));
    host.map(String::from)
        .ok_or_else(|| Failure::file("cargo".as_ref(), "it does not name its host"))
}

async fn ask(arguments: &[&str]) -> Outcome<Vec<u8>> {
    let mut cargo = Command::new(program());
    cargo.args(arguments).arg("--color=never");
    let output = finish(cargo.stderr(Stdio::piped())).await?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let complaint = complaint.trim_start_matches("error: ");
    Err(Failure::new(Status::File, complaint))
}

/// Unlike `Command::output`, leaves stderr as it was set.
async fn finish(cargo: &mut Command) -> Outcome<Output> {
    cargo.stdin(Stdio::null()).stdout(Stdio::piped());
    let running = async { cargo.kill_on_drop(true).spawn()?.wait_with_output().await };
    (running.await).map_err(|error| Failure::file("cargo".as_ref(), error))
}
