//! The `toolwright` command.

mod call;
mod check;
mod completions;
mod diagnostics;
mod failure;
mod hub;
mod install;
mod list;
mod login;
mod new;
mod pair;
mod schema;
mod session;
mod target;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory as _, Parser};

use failure::Outcome;

/// Try, check and install Model Context Protocol servers, in any language.
#[derive(Parser)]
#[command(name = "toolwright", version, after_help = failure::EXIT_CODES)]
enum Command {
    List(list::List),
    Call(call::Call),
    Read(call::Read),
    Prompt(call::Prompt),
    Check(check::Check),
    Login(login::Login),
    Logout(login::Logout),
    Hub(hub::Hub),
    New(new::New),
    Install(install::Install),
    Completions(completions::Completions),
}

impl Command {
    fn run(self) -> Outcome {
        #[cfg(feature = "otel")]
        let _telemetry = toolwright_otel::init().map_err(failure::Failure::usage)?;
        match self {
            Self::List(list) => session::run(&list.target, list.run()),
            Self::Call(call) => session::run(&call.target, call.run()),
            Self::Read(read) => session::run(&read.target, read.run()),
            Self::Prompt(prompt) => session::run(&prompt.target, prompt.run()),
            Self::Completions(completions) => completions.run(Self::command()),
            Self::Check(check) => session::run(&check.target, check.run()),
            Self::Login(login) => session::block_on(login.run()),
            Self::Logout(logout) => session::block_on(logout.run()),
            Self::Hub(hub) => session::block_on(hub.run()),
            Self::New(new) => new.run(),
            Self::Install(install) => install.run(),
        }
    }
}

fn main() -> ExitCode {
    let status = Command::parse().run().unwrap_or_else(|failure| {
        terminal::note(format_args!("error: {failure}"));
        failure.status
    });
    toolwright_core::internal::stderr::flush();
    ExitCode::from(status as u8)
}
