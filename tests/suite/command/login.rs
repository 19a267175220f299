//! `login` and `logout`, and what the other subcommands make of a protected server.

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use super::{Exits, FIXTURE, Printed, assert_has, at_home, toolwright};
use crate::process::stateless;
use crate::sign_in::site::{Site, TOKEN_MARK};

struct User {
    home: TempDir,
    site: Site,
}

impl User {
    fn new() -> Self {
        let (home, site) = (tempdir().unwrap(), Site::start());
        Self { home, site }
    }

    fn run(&self, arguments: &str) -> Command {
        let mut command = at_home(
            self.home.path(),
            &format!("{arguments} --url {}", self.site.url),
        );
        command.env("BROWSER", format!("{FIXTURE} client browse"));
        command
    }
}

#[test]
fn a_login_serves_every_subcommand_until_the_logout() {
    let user = User::new();
    assert_has(
        &user.run("list").exits(4).stderr,
        &["401", "toolwright login --url"],
    );
    assert_has(&user.run("logout").exits(0).stdout, &["no login"]);
    assert_eq!(user.home.path().read_dir().unwrap().count(), 0);

    let login = user.run("login").exits(0);
    assert_eq!(login.stdout, "Signed in to guarded.\n");
    assert_has(
        &login.stderr,
        &[&format!("{}/authorize?", user.site.issuer)],
    );
    assert_has(
        &user.run("check").exits(0).stdout,
        &["has 2 tools", "0 errors, 0 warnings"],
    );
    let traced = user.run("call echo --trace").exits(0);
    assert!(traced.stderr.contains("Bearer ***") && !format!("{traced:?}").contains(TOKEN_MARK));

    assert_has(
        &user.run("call wipe").exits(3).stderr,
        &["403", "--scope", "admin"],
    );
    user.run("login --scope admin").exits(0);
    assert_eq!(user.run("call wipe").exits(0).stdout, "wiped\n");

    assert_eq!(user.run("logout").exits(0).stdout, "Signed out.\n");
    assert_eq!(user.site.requests("/revoke").len(), 1);
    assert_has(
        &user.run("list").exits(4).stderr,
        &["toolwright login --url"],
    );
}

#[test]
fn the_servers_of_a_file_get_their_tokens_also_behind_the_hub() {
    let user = User::new();
    let config = json!({"mcpServers": {"a": {"url": user.site.url}}});
    std::fs::write(user.home.path().join("servers.json"), config.to_string()).unwrap();
    let run = |subcommand| {
        at_home(
            user.home.path(),
            &format!("{subcommand} --config servers.json"),
        )
    };
    assert_has(&run("check").exits(4).stdout, &["0 errors"]);
    user.run("login").exits(0);
    assert_has(&run("list").exits(0).stdout, &["echo"]);

    user.site.books().access_tokens.clear();
    let mut hub = run("hub")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let call = stateless(
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "echo"}}),
    );
    writeln!(hub.stdin.as_ref().unwrap(), "{call}").unwrap();
    let reply = BufReader::new(hub.stdout.as_mut().unwrap()).lines().next();
    assert!(hub.wait().unwrap().success());
    assert_has(&reply.unwrap().unwrap(), &["Bearer ***"]);
}

#[test]
fn processes_that_refresh_at_once_lose_no_token() {
    let user = User::new();
    user.run("login").exits(0);
    user.site.books().delay = Duration::from_millis(700);
    for round in 1..=2 {
        user.site.books().access_tokens.clear();
        let start = |()| {
            user.run("call echo")
                .stdout(Stdio::null())
                .stderr(Stdio::piped())
                .spawn()
        };
        for process in [(); 4].map(start) {
            Printed::of(process.unwrap().wait_with_output().unwrap(), 0);
        }
        assert_eq!(user.site.grants()[1..], vec!["refresh_token"; round]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn only_their_owner_can_read_the_tokens() {
    use std::os::unix::fs::PermissionsExt as _;

    let user = User::new();
    user.run("login").exits(0);
    let folder = user.home.path().join(".config/toolwright/tokens");
    let mut files = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let file = files
        .find(|path| path.extension().unwrap() == "json")
        .unwrap();
    let modes = [folder, file].map(|path| path.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o700, 0o600]);
}

#[test]
fn a_script_signs_in_once_and_its_token_is_renewed() {
    let user = User::new();
    let login = || user.run("login --client-credentials --client-id job");
    assert_has(&login().exits(4).stderr, &["secret or its private key"]);
    login().env("TOOLWRIGHT_CLIENT_SECRET", "shared").exits(0);
    user.site.books().access_tokens.clear();
    user.run("call echo").exits(0);
    assert_eq!(user.site.grants(), ["client_credentials"; 2]);
}

#[test]
fn logout_forgets_also_when_the_issuer_fails() {
    let user = User::new();
    user.run("login").exits(0);
    user.site.page("/revoke", (500, vec![], Value::Null));
    assert_has(&user.run("logout").exits(0).stderr, &["not revoked", "500"]);
    user.run("list").exits(4);
}

#[test]
fn check_follows_the_way_to_sign_in() {
    let sound = User::new().run("check").exits(4).stdout;
    assert_has(
        &sound,
        &["is protected", "toolwright login", "0 errors, 1 warning"],
    );
    for (key, value, code, parts) in [
        (
            "code_challenge_methods_supported",
            Value::Null,
            1,
            ["error: a host cannot", "PKCE"],
        ),
        (
            "issuer",
            json!("urn:example:other"),
            1,
            ["error: a host cannot", "identical"],
        ),
        (
            "token_endpoint",
            Value::Null,
            1,
            ["error: a host cannot", "`token_endpoint`"],
        ),
        (
            "registration_endpoint",
            Value::Null,
            4,
            ["takes no new clients", "0 errors"],
        ),
    ] {
        let user = User::new();
        user.site.set_metadata(key, value);
        assert_has(&user.run("check").exits(code).stdout, &parts);
        assert!(user.site.requests("/register").is_empty());
    }
}

#[test]
fn check_judges_a_server_s_own_challenge_and_metadata() {
    let site = Site::start();
    let url = format!("{}/mcp", site.issuer);
    let check = |code| toolwright("check --url").arg(&url).exits(code).stdout;
    let challenge =
        |text: String| site.page("/mcp", (401, vec![("www-authenticate", text)], Value::Null));
    let metadata = |body| site.page("/meta", (200, vec![], body));

    challenge("Basic".into());
    assert_has(
        &check(4),
        &["only an issuer's metadata", "no `WWW-Authenticate: Bearer`"],
    );
    challenge(format!(
        r#"Bearer resource_metadata="{}/meta""#,
        site.issuer
    ));
    assert_has(&check(1), &["leads to no metadata"]);
    metadata(json!({"resource": site.url, "authorization_servers": [site.issuer]}));
    assert_has(&check(1), &["which is not its URL"]);
    metadata(json!({"resource": url}));
    assert_has(&check(1), &["no `authorization_servers`"]);
    metadata(
        json!({"resource": url, "authorization_servers": [site.issuer], "scopes_supported": ["offline_access"]}),
    );
    assert_has(&check(4), &["`offline_access`", "0 errors"]);

    site.books().pages.clear();
    challenge("Bearer".into());
    assert_has(&check(4), &["no metadata for signing in", "0 errors"]);
}

#[test]
fn check_names_a_reply_with_the_wrong_label() {
    let site = Site::start();
    let reply = json!({"jsonrpc": "2.0", "id": 1, "result": {}});
    site.page("/mcp", (200, vec![], reply));
    let mut check = toolwright(&format!("check --url {}/mcp", site.issuer));
    assert_has(
        &check.exits(4).stdout,
        &["Content-Type: text/plain", "1 error"],
    );
}
