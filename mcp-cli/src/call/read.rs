//! `toolwright read`

use std::path::PathBuf;

use serde_json::json;
use toolwright_client::Client;
use toolwright_core::internal::client::resource_contents;
use toolwright_core::{Content, ResourceContents};

use super::answers::Answers;
use super::{request, show, tree, with_one_client};
use crate::failure::{Failure, Outcome, Status};
use crate::target::{self, Target};
use crate::terminal;

/// Read a resource, and print it.
#[derive(clap::Args)]
#[command(override_usage = target::usage("read <URI>"))]
pub struct Read {
    /// The resource's URI.
    uri: String,
    /// Write its exact text or bytes to this file instead.
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    output: Option<PathBuf>,
    #[command(flatten)]
    answers: Answers,
    #[command(flatten)]
    pub target: Target,
}

impl Read {
    pub async fn run(&self) -> Outcome {
        let read = async |client: &Client| self.on(client).await;
        with_one_client(&self.target, &self.answers, read).await
    }

    async fn on(&self, client: &Client) -> Outcome {
        let json = request(client, "resources/read", json!({"uri": self.uri})).await?;
        if self.target.json {
            return show::print_json(&json).map(|()| Status::Success);
        }
        match (&resource_contents(tree(&json)?)[..], &self.output) {
            ([], _) => return Err(Failure::new(Status::Protocol, "the result has no contents")),
            ([part], Some(path)) => {
                let bytes = part.as_text().map(Vec::from).or_else(|| part.bytes());
                let broken =
                    || Failure::new(Status::Protocol, "the resource's `blob` is not Base64");
                let written = std::fs::write(path, bytes.ok_or_else(broken)?);
                written.map_err(|error| Failure::file(path, error))?;
            }
            (parts, Some(_)) => {
                let count = parts.len();
                let cause =
                    format_args!("--output takes one part, and this has {count}: use --json");
                return Err(Failure::usage(cause));
            }
            ([part], None) => {
                terminal::print(part.as_text().map_or_else(|| described(part), Into::into))?
            }
            (parts, None) => {
                terminal::print(Vec::from_iter(parts.iter().map(described)).join("\n"))?
            }
        }
        Ok(Status::Success)
    }
}

fn described(part: &ResourceContents) -> String {
    let line = show::block_text(&Content::resource(part.clone()));
    match part.bytes() {
        Some(bytes) => format!("{line} {} bytes, which --output FILE saves", bytes.len()),
        None => line,
    }
}
