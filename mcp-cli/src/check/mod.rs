//! `toolwright check`

mod apps;
mod calls;
mod faults;
mod inspect;
mod report;
mod schemas;
mod sign_in;
mod trial;

use std::time::Duration;

use serde_json::{Value, json};
use toolwright_client::Transport;
use toolwright_core::internal::printable;

use self::calls::Call;
pub use self::report::Report;
use crate::failure::{Failure, Outcome, Status};
use crate::target::{self, Servers, Target};
use crate::terminal;

/// Find out why a host would not show a server's tools. No tool is called unless you name it.
#[derive(clap::Args)]
#[command(override_usage = target::usage("check"))]
pub struct Check {
    /// Also call this tool, once, and check its result. JSON is an object of arguments.
    #[arg(long, value_name = "TOOL[=JSON]", value_parser = Call::parse)]
    call: Vec<Call>,
    #[command(flatten)]
    pub target: Target,
}

/// What `check` says of one server, with no option but the timeout.
pub async fn examine(transport: &Transport, timeout: Duration) -> Outcome<Report> {
    trial::examine(&Target::with_timeout(timeout), transport, &[]).await
}

impl Check {
    pub async fn run(&self) -> Outcome {
        let config = match self.target.servers()? {
            Servers::Many(_) if !self.call.is_empty() => {
                return Err(Failure::usage(
                    "--call is for one server: name it with --server",
                ));
            }
            Servers::Many(config) => config,
            Servers::One(transport) => {
                let report = trial::examine(&self.target, &transport, &self.call).await?;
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
                Ok(transport) => trial::examine(&self.target, transport, &[]).await?,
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
        let any = |is: fn(&Report) -> bool| reports.iter().any(|(_, report)| is(report));
        Ok(if any(Report::has_error) {
            Status::Faulty
        } else if any(|report| report.wants_token) {
            Status::Unreachable
        } else {
            Status::Success
        })
    }
}
