//! Opening an address in the user's browser. No shell reads it.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::terminal;

/// Prints the address too, since there is no telling whether a browser has shown it.
pub fn open(url: &str) {
    terminal::note(format_args!("Sign in at this address:\n  {url}"));
    let chosen = env::var_os("BROWSER").filter(|chosen| !chosen.is_empty());
    let chosen = chosen.unwrap_or_else(|| system_opener().into());
    if !env::split_paths(&chosen).any(|browser| start(&browser, url).is_some()) {
        terminal::note("No browser could be started, so open the address yourself.");
    }
}

fn system_opener() -> &'static str {
    match env::consts::OS {
        "macos" => "open",
        "windows" => "rundll32 url.dll,FileProtocolHandler",
        _ => "xdg-open",
    }
}

/// `browser` is a program's path, or a command in which `%s` may stand for the address.
fn start(browser: &Path, url: &str) -> Option<()> {
    let text = browser.to_str()?;
    let mut words = match browser.is_file() {
        true => vec![text],
        false => text.split_whitespace().collect(),
    };
    if !text.contains("%s") {
        words.push("%s");
    }
    let (program, arguments) = words
        .split_first()
        .filter(|(program, _)| **program != "%s")?;
    let mut command = Command::new(program);
    command.args(arguments.iter().map(|word| word.replace("%s", url)));
    command.env_remove(super::SECRET_VARIABLE);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command.spawn().ok().map(drop)
}
