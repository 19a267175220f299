//! `toolwright new`

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use toml_edit::{Array, DocumentMut, InlineTable, Item, value};

use crate::failure::{Failure, Outcome, Status};
use crate::{cargo, terminal};

const VERSION: &str = env!("CARGO_PKG_VERSION");

const PATCH: &str = "\
# `cargo package` looks for every dependency on crates.io, where toolwright is not published yet.
# Change or remove this when you change that dependency in Cargo.toml.
[patch.crates-io]
";

/// Each file's name and template.
type Files = &'static [(&'static str, &'static str)];

const FILES: Files = &[
    ("src/main.rs", include_str!("main.rs.template")),
    ("README.md", include_str!("README.md.template")),
];

/// What a package has for its transport.
struct Flavour {
    imports: &'static str,
    main: &'static str,
    /// The README's section.
    serving: &'static str,
    first_call: &'static str,
    /// The end of Cargo.toml.
    metadata: &'static str,
    files: Files,
}

const STDIO: Flavour = Flavour {
    imports: "",
    main: include_str!("stdio/main.rs.template"),
    serving: include_str!("stdio/README.md.template"),
    first_call: "toolwright call greet name=Ada -- cargo run -q",
    metadata: "",
    files: &[],
};

const HTTP: Flavour = Flavour {
    imports: "use toolwright::http::Http;\n",
    main: include_str!("http/main.rs.template"),
    serving: include_str!("http/README.md.template"),
    first_call: "toolwright call greet name=Ada -- cargo run -q -- --stdio",
    metadata: "\n[package.metadata.toolwright]\n\
               # How `toolwright dev` and a bundle start the program.\n\
               args = [\"--stdio\"]\n",
    files: &[
        ("Dockerfile", include_str!("http/Dockerfile.template")),
        (".dockerignore", ".git\ntarget\n"),
    ],
};

/// Create a server package with one tool and its test.
#[derive(clap::Args)]
pub struct New {
    /// The folder to create. The package takes its name.
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// Depend on the Toolwright checkout in this folder, not on the published crate.
    #[arg(long, value_name = "FOLDER")]
    path: Option<PathBuf>,
    /// Depend on Toolwright in this git repository, not on the published crate.
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,
    /// Serve on HTTP, and write a Dockerfile.
    #[arg(long)]
    http: bool,
}

impl New {
    pub fn run(self) -> Outcome {
        let dependency = self.dependency()?;
        self.create_package()?;
        self.fill_package(dependency)
            .map_err(|error| Failure::file(&self.folder, error))?;

        if self.path.is_none() && self.git.is_none() {
            terminal::note(format_args!(
                "warning: the package depends on toolwright {VERSION} from crates.io, where it is not published yet.\n  \
                 Give it a `path` or `git` in Cargo.toml, as --path and --git do."
            ));
        }
        terminal::print(format_args!(
            "Created {}. In that folder, try:\n  cargo test\n  {}",
            self.folder.display(),
            self.flavour().first_call
        ))?;
        Ok(Status::Success)
    }

    fn flavour(&self) -> &'static Flavour {
        if self.http { &HTTP } else { &STDIO }
    }

    /// Cargo packages no crate whose dependency lacks a version.
    fn dependency(&self) -> Outcome<Item> {
        let mut table = InlineTable::from_iter([("version", VERSION)]);
        if let Some(path) = &self.path {
            table.insert("path", checkout(path)?.into());
        }
        table.extend(self.git.as_ref().map(|url| ("git", url)));
        table.extend(self.http.then(|| ("features", Array::from_iter(["http"]))));
        Ok(match table.len() {
            1 => value(VERSION),
            _ => value(table),
        })
    }

    fn fill_package(&self, dependency: Item) -> io::Result<()> {
        let manifest = fs::read_to_string(self.folder.join("Cargo.toml"))?;
        let mut manifest: DocumentMut = manifest.parse().map_err(io::Error::other)?;
        let name = manifest["package"]["name"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        // In a workspace it may be inherited.
        if manifest["package"].get("description").is_none() {
            manifest["package"]["description"] = value("An MCP server that greets people");
        }
        let mut source = dependency.as_inline_table().cloned().unwrap_or_default();
        source.retain(|key, _| ["path", "git"].contains(&key));
        let patch = format!("{PATCH}toolwright = {source}\n");
        manifest["dependencies"]["toolwright"] = dependency;
        let mut clap = InlineTable::from_iter([("version", "4.6")]);
        clap.insert("features", Array::from_iter(["derive"]).into());
        manifest["dependencies"]["clap"] = value(clap);

        if !source.is_empty() {
            fs::create_dir(self.folder.join(".cargo"))?;
            fs::write(self.folder.join(".cargo/config.toml"), patch)?;
        }
        let flavour = self.flavour();
        let manifest = format!("{manifest}{}", flavour.metadata);
        fs::write(self.folder.join("Cargo.toml"), manifest)?;
        for (file, template) in FILES.iter().chain(flavour.files) {
            let text = template
                .replace("{imports}", flavour.imports)
                .replace("{main}", flavour.main)
                .replace("{serving}", flavour.serving)
                .replace("{first_call}", flavour.first_call)
                .replace("{package}", &name);
            fs::write(self.folder.join(file), text)?;
        }
        Ok(())
    }

    /// Cargo knows which names are allowed, and what to do inside a workspace or a repository.
    fn create_package(&self) -> Outcome<()> {
        if self.folder.ends_with("toolwright") {
            return Err(Failure::usage(
                "a package cannot have the name of its dependency, toolwright",
            ));
        }
        let output = Command::new(cargo::program())
            .args(["new", "--quiet", "--color=never", "--edition=2024", "--"])
            .arg(&self.folder)
            .output()
            .map_err(|error| Failure::file("cargo".as_ref(), error))?;
        if output.status.success() {
            return Ok(());
        }
        // What follows the first line is advice on Cargo's own options.
        let complaint = String::from_utf8_lossy(&output.stderr);
        let reason = complaint
            .lines()
            .find_map(|line| line.strip_prefix("error: "));
        let cause = complaint.split_once("Caused by:").map(|(_, cause)| cause);
        Err(Failure::usage(format_args!(
            "{}{}",
            reason.unwrap_or(&complaint),
            cause.unwrap_or_default()
        )))
    }
}

/// The absolute path, since Cargo would read a relative one from the new package's folder.
fn checkout(path: &Path) -> Outcome<String> {
    let refuse = |why: &str| Failure::usage(format_args!("--path {}: {why}", path.display()));
    if !path.join("Cargo.toml").is_file() {
        return Err(refuse("there is no Cargo.toml in this folder"));
    }
    let absolute = std::path::absolute(path).map_err(|error| refuse(&error.to_string()))?;
    let absolute = absolute.into_os_string().into_string();
    absolute.map_err(|_| refuse("the path is not UTF-8"))
}
