//! `toolwright uninstall`

use super::settings::Place;
use crate::failure::{Failure, Outcome, Status};
use crate::terminal;

/// Remove a server from a host's settings.
#[derive(clap::Args)]
pub struct Uninstall {
    #[command(flatten)]
    place: Place,
    /// The entry's name.
    name: String,
}

impl Uninstall {
    pub fn run(&self) -> Outcome {
        let settings = self.place.read()?;
        let mut servers = settings.servers()?;
        let (name, place, names) = (&self.name, settings.path.display(), servers.names());
        if !names.contains(name) {
            let others = if names.is_empty() {
                "none".into()
            } else {
                names.join(", ")
            };
            return Err(Failure::usage(format_args!(
                "{place} has no server named {name:?}; it has {others}"
            )));
        }
        servers.remove(name);
        let text = settings.text_of(&*servers)?;
        if self.place.dry_run {
            terminal::print(format_args!("Would remove {name:?} from {place}."))?;
        } else {
            settings.write(&text)?;
            let host = self.place.host.title();
            terminal::print(format_args!(
                "Removed {name:?} from {place}. Restart {host} to stop it."
            ))?;
        }
        Ok(Status::Success)
    }
}
