//! `toolwright pack`

mod bundle;
mod manifest;
mod origin;
mod registry;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{env, fs};

use toolwright_client::{Client, Transport};

use self::bundle::Platform;
use self::manifest::Offer;
use self::origin::Origin;
use crate::cargo::{self, Project, Selection};
use crate::failure::{Failure, Outcome, Status};
use crate::metadata::{Kind, Setting};
use crate::session::{interruptible, with_client};
use crate::{check, terminal};

const CHECK_TIMEOUT: Duration = Duration::from_secs(60);

/// Build the package here into a bundle for hosts, and an entry for the MCP registry.
///
/// The server is checked first. Nothing is published.
#[derive(clap::Args)]
pub struct Pack {
    /// Where to write [default: `pack` in Cargo's target folder].
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Make a bundle for this target, not for this machine. May be repeated.
    #[arg(long, value_name = "TRIPLE")]
    target: Vec<String>,
    /// The Cargo profile to build with.
    #[arg(long, value_name = "NAME", default_value = "release")]
    profile: String,
    #[command(flatten)]
    selection: Selection,
}

impl Pack {
    pub async fn run(&self) -> Outcome {
        for triple in &self.target {
            Platform::of(triple)?;
        }
        let project = self.selection.find().await?;
        let own_program = self.build(&project, &[]).await?;
        let own_triple = triple_of(&own_program, &project).await?;
        let offer = examine(&project, &own_program).await?;

        let mut triples = self.target.clone();
        triples.extend(self.target.is_empty().then(|| own_triple.clone()));
        triples.sort();
        triples.dedup();
        let mut bundles = Vec::new();
        let origin = Origin::of(&project);
        for triple in &triples {
            let program = match *triple == own_triple {
                true => own_program.clone(),
                false => self.build(&project, &["--target", triple]).await?,
            };
            let platform = Platform::of(triple)?;
            let manifest = manifest::describe(&project, &origin, &offer, platform);
            let name = format!("{}-{}-{triple}.mcpb", project.bin, project.package.version);
            bundles.push((name, bundle::zip(&project, &manifest, &program, platform)?));
        }
        let entry = registry::entry(&project, &origin, &bundles);
        let entry = ("server.json".into(), format!("{entry:#}\n").into_bytes());

        let out = (self.out.clone()).unwrap_or_else(|| project.target_directory.join("pack"));
        fs::create_dir_all(&out).map_err(|error| Failure::file(&out, error))?;
        for (name, bytes) in bundles.iter().chain([&entry]) {
            let path = out.join(name);
            fs::write(&path, bytes).map_err(|error| Failure::file(&path, error))?;
            terminal::print(format_args!("Wrote {}", path.display()))?;
        }
        if !origin.missing.is_empty() {
            terminal::note(format_args!(
                "warning: placeholders were written. Before you publish, add to {}:\n  - {}",
                project.package.manifest_path.display(),
                origin.missing.join("\n  - ")
            ));
        }
        Ok(Status::Success)
    }

    async fn build(&self, project: &Project, options: &[&str]) -> Outcome<PathBuf> {
        let options = [&["--profile", &self.profile], options].concat();
        interruptible(project.build(&options, Stdio::inherit())).await?
    }
}

/// What a build with no `--target` was for, which Cargo's configuration may have chosen.
async fn triple_of(program: &Path, project: &Project) -> Outcome<String> {
    let inside = program.strip_prefix(&project.target_directory);
    match inside.map(Vec::from_iter).as_deref() {
        Ok([triple, _profile, _program]) => Ok(triple.display().to_string()),
        _ => cargo::host().await,
    }
}

/// Checks the server and lists what it offers, in an empty folder, as on somebody else's machine.
async fn examine(project: &Project, program: &Path) -> Outcome<Offer> {
    let folder = tempfile::tempdir().map_err(|error| Failure::file(&env::temp_dir(), error))?;
    let arguments = &project.metadata.args;
    let mut server = Transport::command(program)
        .args(arguments)
        .cwd(folder.path());
    let mut made_up = String::new();
    for (name, setting) in &project.metadata.settings {
        if env::var_os(name).is_none() {
            server = server.env(name, stand_in(setting, folder.path()));
            made_up += &format!("\nnote: {name} is not set, so the server got a stand-in for it");
        }
    }
    let report = check::examine(&server, CHECK_TIMEOUT).await?;
    terminal::note(&report);
    if report.status() != Status::Success {
        return Err(Failure::new(
            report.status(),
            format_args!("the server has not passed the check, so nothing was written{made_up}"),
        ));
    }
    with_client(Client::builder(), server, Offer::of).await
}

fn stand_in(setting: &Setting, folder: &Path) -> String {
    setting
        .default_text()
        .unwrap_or_else(|| match setting.kind() {
            _ if !setting.is_required() => String::new(),
            Kind::String => "placeholder".into(),
            Kind::Number => "1".into(),
            Kind::Boolean => "false".into(),
            Kind::File => folder.join("placeholder").display().to_string(),
            Kind::Directory => folder.display().to_string(),
        })
}
