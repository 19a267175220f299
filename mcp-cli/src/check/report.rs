//! What was found in one server, each cause once.

use std::collections::HashSet;
use std::fmt;

use serde_json::{Value, json};
use toolwright_core::Revision;
use toolwright_core::lint::{self, Severity};

use crate::failure::Status;
use crate::terminal::indented;

/// How many places of one cause the text lists.
const SHOWN_PLACES: usize = 5;

pub struct Finding {
    severity: Severity,
    problem: String,
    hosts: Vec<String>,
    fix: String,
    revisions: Vec<Revision>,
    first: Sighting,
    others: Vec<Sighting>,
}

#[derive(Default)]
struct Sighting {
    /// A method, or a place in a tool's definition. Empty for the server as a whole.
    place: String,
    evidence: String,
}

impl Finding {
    pub fn new(severity: Severity, problem: &str, fix: &str) -> Self {
        Self {
            severity,
            problem: problem.into(),
            hosts: Vec::new(),
            fix: fix.into(),
            revisions: Vec::new(),
            first: Sighting::default(),
            others: Vec::new(),
        }
    }

    pub fn at(mut self, place: impl Into<String>) -> Self {
        self.first.place = place.into();
        self
    }

    pub fn with_evidence(mut self, evidence: String) -> Self {
        self.first.evidence = evidence;
        self
    }

    pub fn into_warning(mut self) -> Self {
        self.severity = Severity::Warning;
        self
    }

    /// Its place, if it is an error.
    pub fn refused_place(&self) -> Option<&str> {
        (self.severity == Severity::Error).then_some(&self.first.place)
    }

    fn sightings(&self) -> impl Iterator<Item = &Sighting> {
        std::iter::once(&self.first).chain(&self.others)
    }

    fn to_json(&self) -> Value {
        let revisions: Value = self.revisions.iter().map(|one| one.as_str()).collect();
        let place = |one: &Sighting| json!({"place": one.place, "evidence": one.evidence});
        json!({
            "place": self.first.place, "problem": self.problem, "evidence": self.first.evidence,
            "places": self.sightings().map(place).collect::<Value>(),
            "hosts": self.hosts, "fix": self.fix, "revisions": revisions,
        })
    }

    fn write_cause(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            severity, problem, ..
        } = self;
        if self.others.is_empty() {
            let Sighting { place, evidence } = &self.first;
            let colon = if place.is_empty() { "" } else { ": " };
            return write!(
                out,
                "{severity}: {place}{colon}{problem}\n{}",
                indented(4, evidence)
            );
        }
        writeln!(out, "{severity}: {problem}")?;
        for Sighting { place, evidence } in self.sightings().take(SHOWN_PLACES) {
            let colon = if evidence.is_empty() { "" } else { ": " };
            out.write_str(&indented(4, &format!("{place}{colon}{evidence}")))?;
        }
        match self.sightings().skip(SHOWN_PLACES).count() {
            0 => Ok(()),
            rest => writeln!(out, "    and {rest} more, which --json lists"),
        }
    }
}

impl From<&lint::Finding> for Finding {
    fn from(found: &lint::Finding) -> Self {
        let place = match found.place() {
            "" => found.tool().into(),
            place => format!("{} at {place}", found.tool()),
        };
        let hosts = found.hosts().iter().map(|&host| host.into()).collect();
        Self {
            hosts,
            ..Self::new(found.severity(), found.problem(), found.fix()).at(place)
        }
    }
}

/// What came of opening with one revision.
pub enum Verdict {
    Spoken,
    /// The server answered the handshake with this one.
    Countered(Revision),
    Refused(String),
}

#[derive(Default)]
pub struct Report {
    pub verdicts: Vec<(Revision, Verdict)>,
    /// The server's name and version.
    pub server: String,
    pub tool_count: usize,
    /// Whether the lack of a token is what kept `check` out.
    pub wants_token: bool,
    findings: Vec<Finding>,
    /// Each place that has been reported, with the index of its finding.
    known: HashSet<(usize, String)>,
}

impl Report {
    /// The report on a server that could not be tried at all.
    pub fn of(finding: Finding) -> Self {
        let mut report = Self::default();
        report.add(None, finding);
        report
    }

    /// A cause that is found again only adds its place and its revision.
    pub fn add(&mut self, revision: Option<Revision>, finding: Finding) {
        let is_same =
            |old: &Finding| (old.severity, &old.problem) == (finding.severity, &finding.problem);
        let index = self.findings.iter().position(is_same);
        let index = index.unwrap_or(self.findings.len());
        if self.known.insert((index, finding.first.place.clone())) {
            match self.findings.get_mut(index) {
                Some(old) => old.others.push(finding.first),
                None => self.findings.push(finding),
            }
        }
        let revisions = &mut self.findings[index].revisions;
        revisions.extend(revision);
        revisions.sort();
        revisions.dedup();
    }

    pub fn has_error(&self) -> bool {
        self.with(Severity::Error).next().is_some()
    }

    pub fn status(&self) -> Status {
        match (self.verdicts.is_empty(), self.has_error()) {
            (true, true) if self.wants_token => Status::Faulty,
            (true, _) => Status::Unreachable,
            (false, true) => Status::Faulty,
            (false, false) => Status::Success,
        }
    }

    pub fn to_json(&self) -> Value {
        let verdict = |(revision, verdict): &(Revision, Verdict)| {
            let outcome = match verdict {
                Verdict::Spoken => json!({"agreed": revision.as_str()}),
                Verdict::Countered(other) => json!({"agreed": other.as_str()}),
                Verdict::Refused(reason) => json!({"refused": reason}),
            };
            (revision.as_str(), outcome)
        };
        let findings = |severity| self.with(severity).map(Finding::to_json).collect::<Value>();
        json!({
            "server": self.server,
            "tools": self.tool_count,
            "revisions": self.verdicts.iter().map(verdict).collect::<Value>(),
            "errors": findings(Severity::Error),
            "warnings": findings(Severity::Warning),
        })
    }

    /// Those of the server as a whole come first, since they often explain the rest.
    fn with(&self, severity: Severity) -> impl Iterator<Item = &Finding> {
        let all = self
            .findings
            .iter()
            .filter(move |finding| finding.severity == severity);
        let whole = all.clone().filter(|finding| finding.first.place.is_empty());
        whole.chain(all.filter(|finding| !finding.first.place.is_empty()))
    }

    fn write_finding(&self, out: &mut fmt::Formatter<'_>, finding: &Finding) -> fmt::Result {
        let Finding {
            hosts,
            fix,
            revisions,
            ..
        } = finding;
        writeln!(out)?;
        finding.write_cause(out)?;
        let is_spared = |(revision, verdict): &(Revision, Verdict)| {
            matches!(verdict, Verdict::Spoken) && !revisions.contains(revision)
        };
        if !revisions.is_empty() && self.verdicts.iter().any(is_spared) {
            let names: Vec<_> = revisions.iter().map(|one| one.as_str()).collect();
            writeln!(out, "  only on: {}", names.join(", "))?;
        }
        if !hosts.is_empty() {
            writeln!(out, "  affects: {}", hosts.join(", "))?;
        }
        writeln!(out, "  fix: {fix}")
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.verdicts.is_empty() {
            true if self.wants_token => writeln!(out, "The server is protected.")?,
            true => writeln!(out, "The server was not reached.")?,
            false => {
                let server = if self.server.is_empty() {
                    "The server"
                } else {
                    &self.server
                };
                writeln!(out, "{server} has {}.", counted(self.tool_count, "tool"))?;
            }
        }
        for (revision, verdict) in &self.verdicts {
            match verdict {
                Verdict::Spoken => writeln!(out, "  {revision}  spoken")?,
                Verdict::Countered(other) => writeln!(out, "  {revision}  answered with {other}")?,
                Verdict::Refused(_) => writeln!(out, "  {revision}  refused")?,
            }
        }
        for finding in self
            .with(Severity::Error)
            .chain(self.with(Severity::Warning))
        {
            self.write_finding(out, finding)?;
        }
        let errors = counted(self.with(Severity::Error).count(), "error");
        write!(
            out,
            "\n{errors}, {}",
            counted(self.with(Severity::Warning).count(), "warning")
        )
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
