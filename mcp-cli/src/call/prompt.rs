//! `toolwright prompt`

use serde_json::{Map, json};
use toolwright_client::{Client, PromptInfo};
use toolwright_core::internal::client::prompt_messages;

use super::answers::Answers;
use super::{request, show, tree, unknown, warn_of_unknown_key, with_one_client};
use crate::failure::{Failure, Outcome, Status};
use crate::target::{self, Target};
use crate::{pair, terminal};

/// Get a prompt, and print its messages.
#[derive(clap::Args)]
#[command(override_usage = target::usage("prompt <NAME> [KEY=VALUE]..."))]
pub struct Prompt {
    /// The prompt's name.
    name: String,
    /// An argument. Every value is sent as a string.
    #[arg(value_name = "KEY=VALUE", value_parser = pair::parse)]
    arguments: Vec<(String, String)>,
    #[command(flatten)]
    answers: Answers,
    #[command(flatten)]
    pub target: Target,
}

impl Prompt {
    pub async fn run(&self) -> Outcome {
        let get = async |client: &Client| self.on(client).await;
        with_one_client(&self.target, &self.answers, get).await
    }

    async fn on(&self, client: &Client) -> Outcome {
        let prompts = client.prompts().await?;
        let Some(prompt) = prompts.iter().find(|prompt| prompt.name() == self.name) else {
            return Err(unknown(
                "prompt",
                &self.name,
                prompts.iter().map(PromptInfo::name).collect(),
            ));
        };
        let names = Vec::from_iter(
            prompt
                .arguments()
                .iter()
                .filter_map(|it| it["name"].as_str()),
        );
        let mut arguments = Map::new();
        for (key, value) in &self.arguments {
            warn_of_unknown_key("prompt", key, &names);
            if arguments
                .insert(key.clone(), value.clone().into())
                .is_some()
            {
                return Err(Failure::usage(format_args!("{key:?} is given twice")));
            }
        }
        let params = json!({"name": self.name, "arguments": arguments});
        let json = request(client, "prompts/get", params).await?;
        if self.target.json {
            return show::print_json(&json).map(|()| Status::Success);
        }
        for message in prompt_messages(tree(&json)?) {
            let role = if message.is_from_user() {
                "user"
            } else {
                "assistant"
            };
            terminal::print(format_args!(
                "{role}: {}",
                show::block_text(message.content())
            ))?;
        }
        Ok(Status::Success)
    }
}
