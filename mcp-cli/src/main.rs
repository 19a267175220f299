//! The `toolwright` command.

mod call;
mod cargo;
mod check;
mod completions;
mod dev;
mod diagnostics;
mod failure;
mod hub;
mod install;
mod list;
mod login;
mod metadata;
mod new;
mod pack;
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
    Dev(dev::Dev),
    Install(install::Install),
    Uninstall(install::Uninstall),
    Pack(pack::Pack),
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
            Self::Dev(dev) => session::block_on(dev.run()),
            Self::Install(install) => session::block_on(install.run()),
            Self::Uninstall(uninstall) => uninstall.run(),
            Self::Pack(pack) => session::block_on(pack.run()),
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
