//! `toolwright completions`

use clap_complete::Shell;

use crate::failure::{Outcome, Status};
use crate::terminal;

/// Print the script that makes a shell complete this command's words.
#[derive(clap::Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(&self, mut command: clap::Command) -> Outcome {
        // Not straight to stdout, since the generator panics when its reader has left.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "toolwright", &mut script);
        terminal::print(String::from_utf8_lossy(&script))?;
        Ok(Status::Success)
    }
}
