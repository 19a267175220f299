//! `toolwright call`, and `read` and `prompt`, which make one request as it does.

mod answers;
mod form;
mod prompt;
mod read;
mod show;
mod typed;

use serde_json::{Value, json};
use toolwright_client::{Client, Host, HostTool, Request, ServerStatus, ToolInfo};
use toolwright_core::internal::client::tool_output;
use toolwright_core::internal::wire::{self, TreeBudget};
use toolwright_core::internal::{Spelling, clip, printable};

pub use prompt::Prompt;
pub use read::Read;

use crate::failure::{Failure, Outcome, Status};
use crate::schema::Shape;
use crate::target::{self, Servers, Target};
use crate::{diagnostics, pair, session, terminal};
use answers::Answers;

/// Call a tool, and print its result.
#[derive(clap::Args)]
#[command(override_usage = target::usage("call <TOOL> [KEY=VALUE]..."))]
pub struct Call {
    /// The tool's name.
    tool: String,
    /// An argument, typed by the tool's schema. Repeat a key to make a list. KEY:=JSON is sent as it is.
    #[arg(value_name = "KEY=VALUE", value_parser = pair::parse)]
    arguments: Vec<(String, String)>,
    #[command(flatten)]
    answers: Answers,
    #[command(flatten)]
    pub target: Target,
}

impl Call {
    pub async fn run(&self) -> Outcome {
        let Servers::Many(config) = self.target.servers()? else {
            let call = async |client: &Client| self.on(client).await;
            return with_one_client(&self.target, &self.answers, call).await;
        };
        let builder = self.target.host(self.answers.answering());
        let outcome =
            session::with_host(builder, config, async |host| self.through(host).await).await;
        outcome.inspect(|_| self.answers.warn_of_unused())
    }

    async fn on(&self, client: &Client) -> Outcome {
        let tools = client.tools().await?;
        match tools.iter().find(|tool| tool.name() == self.tool) {
            Some(tool) => self.call(client, tool, &self.tool).await,
            None => Err(unknown(
                "tool",
                &self.tool,
                tools.iter().map(ToolInfo::name).collect(),
            )),
        }
    }

    async fn through(&self, host: &Host) -> Outcome {
        let Some(tool) = host.tool(&self.tool) else {
            let mut failure = unknown(
                "tool",
                &self.tool,
                host.tools().iter().map(HostTool::name).collect(),
            );
            if !host.servers().iter().all(ServerStatus::is_up) {
                failure.status = Status::Unreachable;
            }
            return Err(failure);
        };
        // Typing the call is its approval.
        let client = host.link(tool.place())?.client;
        self.call(&client, tool.info(), tool.own_name()).await
    }

    async fn call(&self, client: &Client, tool: &ToolInfo, name: &str) -> Outcome {
        let params = json!({"name": name, "arguments": self.arguments_for(tool)?});
        let called = request(client, "tools/call", params).await;
        let mut json = called.map_err(Failure::of_tool)?;
        let output = tool_output(json.clone(), budget()).map_err(bad_result)?;
        match show::result_text(&output) {
            _ if self.target.json => {
                for (key, absent) in [("content", "[]"), ("isError", "false")] {
                    if wire::member(&json, key).is_none() {
                        json = wire::with_member(&json, key, Some(absent));
                    }
                }
                show::print_json(&json)?;
            }
            text if output.is_error() => terminal::note(format_args!("error: {text}")),
            text if text.is_empty() => {}
            text => terminal::print(text)?,
        }
        if let Err(fault) = tool.check_output(&output) {
            terminal::note(format_args!("warning: {fault}"));
        }
        Ok(match output.is_error() {
            true => Status::Faulty,
            false => Status::Success,
        })
    }

    fn arguments_for(&self, tool: &ToolInfo) -> Outcome<Value> {
        let input = Shape::of(tool.input_schema());
        let arguments = typed::arguments(&self.arguments, &input).map_err(Failure::usage)?;

        let names = input.names();
        let is_open = input
            .keyword("additionalProperties")
            .is_some_and(|rest| *rest != false);
        for key in arguments.keys().filter(|_| !is_open) {
            warn_of_unknown_key("tool", key, &names);
        }
        Ok(arguments.into())
    }
}

/// Does the work on the one server that the options name.
async fn with_one_client(
    target: &Target,
    answers: &Answers,
    work: impl AsyncFnOnce(&Client) -> Outcome,
) -> Outcome {
    let transport = match target.servers()? {
        Servers::One(transport) => transport,
        Servers::Many(config) => match &Vec::from_iter(config.servers())[..] {
            [(_, only)] => only.map_err(|it| Failure::new(Status::File, it))?.clone(),
            several => {
                let keys = Vec::from_iter(several.iter().map(|(key, _)| *key)).join(", ");
                return Err(Failure::usage(format_args!(
                    "choose a server with --server: {keys}"
                )));
            }
        },
    };
    let builder = answers.answering()(target.client(|event| diagnostics::show("", event)));
    let outcome = session::with_client(builder, transport, work).await;
    outcome.inspect(|_| answers.warn_of_unused())
}

fn request(client: &Client, method: &str, params: Value) -> Request<String> {
    (client.request_text(method, params)).on_progress(show::progress())
}

/// That of a client with the default limit on messages.
fn budget() -> TreeBudget {
    TreeBudget::for_result(16 << 20)
}

fn tree(result: &str) -> Outcome<Value> {
    budget().parse(result).map_err(bad_result)
}

fn bad_result(fault: String) -> Failure {
    Failure::new(Status::Protocol, format_args!("the result {fault}"))
}

fn unknown(kind: &str, name: &str, names: Vec<&str>) -> Failure {
    let known = nearest_first(name, names);
    Failure::usage(format_args!(
        "there is no {kind} {name:?}; the {kind}s are: {known}"
    ))
}

/// Most servers ignore a misspelt key in silence.
fn warn_of_unknown_key(kind: &str, key: &str, names: &[&str]) {
    if !names.contains(&key) {
        let known = nearest_first(key, names.into());
        terminal::note(format_args!(
            "warning: there is no argument {key:?}; the {kind} takes: {known}"
        ));
    }
}

fn nearest_first(typed: &str, mut names: Vec<&str>) -> String {
    let typed = Spelling::of(typed);
    names.sort_by_cached_key(|name| typed.distance(&Spelling::of(name)));
    match names.is_empty() {
        true => "none".into(),
        false => printable(&clip(&names.join(", "), 300)),
    }
}
