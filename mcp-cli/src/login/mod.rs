//! `toolwright login` and `toolwright logout`

mod browser;

use std::path::PathBuf;

use toolwright_client::{Client, ErrorKind, OAuth, TokenFolder, Transport};

use crate::failure::{Failure, Outcome, Status};
use crate::install::settings_folder;
use crate::session::{interruptible, with_client};
use crate::target::remote;
use crate::terminal;

/// Not an option, which other users could read in the list of processes.
const SECRET_VARIABLE: &str = "TOOLWRIGHT_CLIENT_SECRET";

type Setter = fn(OAuth, String) -> OAuth;

/// Sign in to a server at a URL. The other subcommands then use and refresh its token.
#[derive(clap::Args)]
#[command(after_help = format!("A registered client's secret is read from {SECRET_VARIABLE}."))]
pub struct Login {
    /// The server.
    #[arg(long)]
    url: String,
    /// A header for the requests to the URL.
    #[arg(long, value_name = "'NAME: VALUE'")]
    header: Vec<String>,
    /// Also ask for this scope.
    #[arg(long)]
    scope: Vec<String>,
    /// Sign in only at this issuer.
    #[arg(long, value_name = "URL")]
    issuer: Option<String>,
    /// A client that you have registered with the issuer.
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// That client's key, as PEM, in place of a secret.
    #[arg(long, value_name = "FILE", requires = "client_id")]
    private_key: Option<PathBuf>,
    /// Sign in as that client itself, without a browser.
    #[arg(long, requires = "client_id")]
    client_credentials: bool,
    /// The address of a client's metadata document.
    #[arg(long, value_name = "URL", conflicts_with = "client_id")]
    client_metadata_url: Option<String>,
    /// The loopback address that the client is registered with.
    #[arg(long, value_name = "URL", conflicts_with = "client_credentials")]
    redirect_uri: Option<String>,
}

/// Forget a server's tokens, and have them revoked.
#[derive(clap::Args)]
pub struct Logout {
    /// The server.
    #[arg(long)]
    url: String,
}

/// The user's logins, for a run that never signs in itself.
pub fn stored() -> OAuth {
    in_settings().unwrap_or_default()
}

fn in_settings() -> Outcome<OAuth> {
    let homeless = || Failure::new(Status::File, "there is no home folder to keep tokens in");
    let folder = settings_folder().ok_or_else(homeless)?.join("toolwright");
    Ok(OAuth::new().store(TokenFolder::new(folder.join("tokens"))))
}

impl Login {
    pub async fn run(&self) -> Outcome {
        let (server, oauth) = (remote(&self.url, &self.header)?, self.oauth()?);
        interruptible(oauth.login(&server))
            .await?
            .map_err(Failure::unreachable)?;
        // A token is of no use unless the server takes it.
        with_client(Client::builder(), server.oauth(stored()), async |client| {
            let name = Some(client.server_name()).filter(|name| !name.is_empty());
            terminal::print(format_args!(
                "Signed in to {}.",
                name.unwrap_or("the server")
            ))?;
            Ok(Status::Success)
        })
        .await
    }

    fn oauth(&self) -> Outcome<OAuth> {
        let read = |path: &PathBuf| match std::fs::read(path) {
            Ok(bytes) => Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned()),
            Err(error) => Err(Failure::file(path, error)),
        };
        let secret = std::env::var(SECRET_VARIABLE).ok();
        let secret = secret.filter(|secret| !secret.is_empty() && self.client_id.is_some());
        let settings: [(_, Setter); _] = [
            (self.issuer.clone(), OAuth::issuer),
            (self.client_id.clone(), OAuth::client_id),
            (secret, OAuth::client_secret),
            (
                self.private_key.as_ref().map(read).transpose()?,
                OAuth::private_key,
            ),
            (self.client_metadata_url.clone(), OAuth::client_metadata_url),
            (self.redirect_uri.clone(), OAuth::redirect_uri),
        ];
        let mut oauth = self.scope.iter().fold(in_settings()?, OAuth::scope);
        for (value, set) in settings {
            oauth = value.into_iter().fold(oauth, set);
        }
        Ok(match self.client_credentials {
            true => oauth.client_credentials(),
            false => oauth.browser(browser::open),
        })
    }
}

impl Logout {
    pub async fn run(&self) -> Outcome {
        let (server, oauth) = (Transport::url(&self.url), in_settings()?);
        match interruptible(oauth.logout(&server)).await? {
            Ok(true) => terminal::print("Signed out.")?,
            Ok(false) => terminal::print("There is no login for this URL.")?,
            Err(error) if error.kind() == ErrorKind::Http => {
                terminal::note(format_args!("warning: {error}"))
            }
            Err(error) => return Err(Failure::new(Status::File, error)),
        }
        Ok(Status::Success)
    }
}
