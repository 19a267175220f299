//! Who is measured, and in which configurations.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::Result;

use crate::cargo::{self, Package};

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Toolwright,
    /// With only the features that it needs.
    Rmcp,
    /// With the features that an author gets without asking.
    RmcpDefaults,
    TowerMcp,
    /// No SDK at all.
    Floor,
    /// Toolwright, with no hub in between.
    Direct,
    FastMcp,
}

/// One server in one configuration.
#[derive(Clone, Copy)]
pub struct Contestant {
    pub name: &'static str,
    pub side: Side,
    pub package: Package,
    /// A peer is measured on every runtime that it has, and its best counts.
    pub runtime: Option<&'static str>,
}

impl Contestant {
    const fn new(name: &'static str, side: Side, package: &'static str) -> Self {
        Self {
            name,
            side,
            package: Package {
                name: package,
                features: "",
            },
            runtime: None,
        }
    }

    fn with_features(mut self, features: &'static str) -> Self {
        self.package.features = features;
        self
    }

    fn on(self, runtimes: &[&'static str]) -> Vec<Self> {
        runtimes
            .iter()
            .map(|&runtime| Self {
                runtime: Some(runtime),
                ..self
            })
            .collect()
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(self.package.binary());
        command.args(self.runtime.map(|runtime| format!("runtime={runtime}")));
        command
    }

    pub fn label(&self) -> String {
        match self.runtime {
            Some(runtime) => format!("{}, {runtime}", self.name),
            None => self.name.to_owned(),
        }
    }
}

const TOKIO: &[&str] = &["current-thread", "multi-thread"];
pub const OURS_STDIO: Contestant = Contestant::new("Toolwright", Side::Toolwright, "ours-stdio");
pub const OURS_HTTP: Contestant = Contestant::new("Toolwright", Side::Toolwright, "ours-http");
pub const OURS_TEAM: Contestant = Contestant::new("Toolwright", Side::Toolwright, "ours-team");
pub const OURS_TASKS: Contestant = Contestant::new("Toolwright", Side::Toolwright, "ours-tasks");
const RMCP_STDIO: Contestant = Contestant::new("rmcp", Side::Rmcp, "rmcp-stdio");
const BARE: Contestant = Contestant::new("bare loop", Side::Floor, "bare-loop");
const MINI: Contestant = Contestant::new("Toolwright", Side::Toolwright, "ours-mini");
const RMCP_MINI: Contestant = Contestant::new("rmcp", Side::Rmcp, "rmcp-mini");

/// The whole workload on stdio. tower-mcp's support for 2026-07-28 parses every line once
/// more, so it is compiled in only where it is needed.
pub fn stdio(stateless: bool) -> Vec<Contestant> {
    let tower = Contestant::new("tower-mcp", Side::TowerMcp, "tower-stdio")
        .with_features(if stateless { "stateless" } else { "" });
    [
        vec![OURS_STDIO],
        RMCP_STDIO.on(TOKIO),
        tower.on(TOKIO),
        tower.on(&["blocking"]),
        vec![BARE],
    ]
    .concat()
}

pub fn toolwright_alone() -> Vec<Contestant> {
    vec![OURS_STDIO]
}

pub fn with_the_floor() -> Vec<Contestant> {
    vec![OURS_STDIO, BARE]
}

pub fn tasks() -> Vec<Contestant> {
    let rmcp = Contestant::new("rmcp", Side::Rmcp, "rmcp-tasks");
    [vec![OURS_TASKS], rmcp.on(TOKIO)].concat()
}

pub fn filtered_list() -> Vec<Contestant> {
    [vec![OURS_TEAM], RMCP_STDIO.on(TOKIO)].concat()
}

/// Servers with nothing but `add`.
pub fn minimal() -> Vec<Contestant> {
    vec![
        MINI,
        RMCP_MINI,
        Contestant::new("tower-mcp", Side::TowerMcp, "tower-mini"),
        BARE,
    ]
}

pub fn footprint() -> Vec<Contestant> {
    let usual = Contestant::new("rmcp, default features", Side::RmcpDefaults, "rmcp-mini");
    vec![MINI, RMCP_MINI, usual.with_features("rmcp-defaults")]
}

pub fn http() -> Vec<Contestant> {
    [
        vec![OURS_HTTP],
        Contestant::new("rmcp", Side::Rmcp, "rmcp-http").on(TOKIO),
        Contestant::new("bare axum", Side::Floor, "bare-axum").on(TOKIO),
    ]
    .concat()
}

/// Builds each package once. One that is not a member of the workspace is left out, and the
/// goals that need it are reported as not measured.
pub fn prepare(lineups: impl Iterator<Item = Vec<Contestant>>) -> Result<Vec<Vec<Contestant>>> {
    let members = cargo::members()?;
    let mut lineups: Vec<_> = lineups.collect();
    let packages: BTreeSet<_> = lineups.iter().flatten().map(|each| each.package).collect();
    for package in packages {
        if members.contains(package.name) {
            package.build()?;
        } else {
            eprintln!(
                "leaving out {}: not a member in bench/Cargo.toml",
                package.name
            );
            for lineup in &mut lineups {
                lineup.retain(|contestant| contestant.package != package);
            }
        }
    }
    Ok(lineups)
}
