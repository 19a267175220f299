//! `toolwright check`

mod apps;
mod faults;
mod inspect;
mod report;
mod trial;

use serde_json::{Value, json};
use toolwright_core::internal::printable;

use self::report::Report;
use crate::failure::{Outcome, Status};
use crate::target::{self, Servers, Target};
use crate::terminal;

/// Find out why a host would not show a server's tools. No tool is called.
#[derive(clap::Args)]
#[command(override_usage = target::usage("check"))]
pub struct Check {
    #[command(flatten)]
    pub target: Target,
}

impl Check {
    pub async fn run(&self) -> Outcome {
        let config = match self.target.servers()? {
            Servers::Many(config) => config,
            Servers::One(transport) => {
                let report = trial::examine(&self.target, &transport).await?;
                match self.target.json {
                    true => terminal::print_json(&report.to_json())?,
                    false => terminal::print(&report)?,
                }
                return Ok(report.status());
            }
        };

        let mut reports = Vec::new();
        for (key, transport) in config.servers() {
            let report = match transport {
                Ok(transport) => trial::examine(&self.target, transport).await?,
                Err(mistake) => Report::of(faults::BAD_ENTRY.seen(mistake)),
            };
            if !self.target.json {
                let gap = if reports.is_empty() { "" } else { "\n" };
                terminal::print(format_args!("{gap}== {} ==\n{report}", printable(key)))?;
            }
            reports.push((key, report));
        }
        if self.target.json {
            let each = reports.iter().map(|(key, report)| (*key, report.to_json()));
            terminal::print_json(&json!({"servers": each.collect::<Value>()}))?;
        }
        let is_sound = reports
            .iter()
            .all(|(_, report)| report.status() == Status::Success);
        Ok(if is_sound {
            Status::Success
        } else {
            Status::Faulty
        })
    }
}
