//! The entries that `install` writes for each host: that they start, and that they come out again.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::tempdir;
use toolwright::client::{Client, Transport};

use super::package::Package;
use super::{Exits, FIXTURE, assert_has, at_home};

const JSON: &str = "{\n  // 我的\n  \"theme\": \"dark\"\n}\n";
const TOML: &str = "# 我的\nmodel = 'o3'   # aligned\n\n[mcp_servers.old]\ncommand = \"a\"\n\n[tui]\nx = 0x10\n# end\n";

/// Each host, with its section.
const HOSTS: [(&str, &str); 7] = [
    ("claude-desktop", "mcpServers"),
    ("claude-code", "mcpServers"),
    ("cursor", "mcpServers"),
    ("vscode", "servers"),
    ("codex", "mcp_servers"),
    ("gemini-cli", "mcpServers"),
    ("windsurf", "mcpServers"),
];

fn edit(home: &Path, verb: &str, rest: &str) -> Command {
    at_home(home, &format!("{verb} --file settings {rest}"))
}

fn text(home: &Path) -> String {
    fs::read_to_string(home.join("settings")).unwrap()
}

fn read(home: &Path) -> Value {
    let text = text(home).replace("// 我的", "");
    text.parse()
        .unwrap_or_else(|_| toml_edit::de::from_str(&text).unwrap())
}

/// Starts an entry with no variable of the user's, in another folder, and gives the server's name.
async fn start(entry: &Value) -> String {
    let words = |value: &Value| value.as_str().unwrap().to_owned();
    let mut server = Transport::command(words(&entry["command"]))
        .args(entry["args"].as_array().unwrap().iter().map(words))
        .cwd(std::env::temp_dir())
        .env_clear()
        .env("PATH", "/usr/bin:/bin")
        .env(
            "SYSTEMROOT",
            std::env::var_os("SYSTEMROOT").unwrap_or_default(),
        );
    for (name, value) in entry["env"].as_object().into_iter().flatten() {
        server = server.env(name, words(value));
    }
    let client = Client::connect(server).await.unwrap();
    assert!(!client.tools().await.unwrap().is_empty());
    client.close().await;
    client.server_name().into()
}

#[tokio::test]
async fn each_hosts_entry_starts_under_a_bare_path_and_uninstall_restores_the_file() {
    for (host, section) in HOSTS {
        let home = tempdir().unwrap();
        let (home, before) = (home.path(), if host == "codex" { TOML } else { JSON });
        fs::write(home.join("settings"), before).unwrap();
        let mut install = edit(
            home,
            "install",
            &format!("{host} --env A=\"西湖\\ -- fixture showcase"),
        );
        let printed = install
            .env("PATH", Path::new(FIXTURE).parent().unwrap())
            .exits(0);
        assert!(!printed.stderr.contains("does not start"), "{printed:?}");

        let entry = &read(home)[section]["fixture"];
        assert_eq!(entry["env"], json!({"A": "\"西湖\\"}));
        assert_eq!(start(entry).await, "showcase");
        assert_has(&install.exits(0).stdout, &["already"]);
        edit(home, "uninstall", &format!("{host} fixture")).exits(0);
        assert_eq!(text(home), before);
    }
}

#[test]
fn uninstall_restores_each_layout() {
    for (host, before) in [
        (
            "cursor",
            "{\n\t\"mcpServers\": {\n\t\t\"a\": {} // mine\n\t}\n}",
        ),
        (
            "cursor",
            "{\n  \"mcpServers\": {\n    \"a\": {},\n  },\n}\n",
        ),
        ("cursor", "{\n  \"mcpServers\": {}\n}\n"),
        ("cursor", "{\n  \"mcpServers\": {},\n  \"a\": 1\n}\n"),
        (
            "claude-code",
            "{\n  \"notes\": {\"command\": \"notes\"}\n}\n",
        ),
        ("cursor", r#"{"mcpServers":{"a":{"command":"a"}}}"#),
        (
            "cursor",
            r#"{ "a": 1, "mcpServers": { "a": {}, "b": {} } }"#,
        ),
        ("cursor", r#"{"mcpServers": {}}"#),
        ("cursor", r#"{"theme": "墨", "size": 1.50}"#),
        ("claude-code", r#"{"notes":{"command":"notes"}}"#),
        ("codex", TOML),
        ("codex", "model = \"o3\""),
        ("codex", "# Nothing yet.\n"),
        ("codex", "[mcp_servers]\na = { command = \"a\" }\n"),
        ("codex", "mcp_servers = { a = { command = \"a\" } }\n"),
        (
            "codex",
            "mcp_servers.a.command = \"a\"\nnote = \"\"\"\ntwo\nlines\"\"\"\n",
        ),
        ("codex", ""),
    ] {
        for before in [before.to_owned(), before.replace('\n', "\r\n")] {
            let home = tempdir().unwrap();
            let home = home.path();
            fs::write(home.join("settings"), &before).unwrap();
            edit(
                home,
                "install",
                &format!("{host} --name a.b --url http://localhost/mcp"),
            )
            .exits(0);
            edit(home, "uninstall", &format!("{host} a.b --dry-run")).exits(0);
            assert_has(&text(home), &["\"a.b\""]);
            edit(home, "uninstall", &format!("{host} a.b")).exits(0);
            assert_eq!(text(home), before);
            assert_has(
                &edit(home, "uninstall", &format!("{host} a.b"))
                    .exits(2)
                    .stderr,
                &["no server named"],
            );
        }
    }
}

#[test]
fn a_url_is_written_as_each_host_reads_it() {
    let (url, headers) = ("https://mcp.example.com/mcp", json!({"X-Key": "a:b"}));
    let typed = json!({"type": "http", "url": url, "headers": headers});
    for (host, file, expected) in [
        (
            "claude-code",
            ".claude.json",
            json!({"mcpServers": {"mcp-example-com": typed}}),
        ),
        (
            "gemini-cli",
            ".gemini/settings.json",
            json!({"mcpServers": {"mcp-example-com": typed}}),
        ),
        (
            "cursor",
            ".cursor/mcp.json",
            json!({"mcpServers": {"mcp-example-com": {"url": url, "headers": headers}}}),
        ),
        (
            "windsurf",
            ".codeium/windsurf/mcp_config.json",
            json!({"mcpServers": {"mcp-example-com": {"serverUrl": url, "headers": headers}}}),
        ),
        (
            "codex",
            ".codex/config.toml",
            json!({"mcp_servers": {"mcp-example-com": {"url": url, "http_headers": headers}}}),
        ),
    ] {
        let home = tempdir().unwrap();
        at_home(
            home.path(),
            &format!("install {host} --url {url} --header X-Key:a:b"),
        )
        .exits(0);
        fs::rename(home.path().join(file), home.path().join("settings")).unwrap();
        assert_eq!(read(home.path()), expected);
    }
}

#[test]
fn what_a_host_could_not_read_is_refused() {
    for (before, options, code, cause) in [
        (
            "",
            "claude-desktop --url https://example.com",
            2,
            "connector",
        ),
        ("", "cursor --url example.com/mcp", 2, "https://"),
        (
            "",
            "cursor --url https://example.com --header secret",
            2,
            "NAME: VALUE",
        ),
        (
            "a = 1\nkey = secret\n",
            "codex --url https://example.com",
            5,
            "TOML at line 2",
        ),
        (
            "mcp_servers = 1",
            "codex --url https://example.com",
            5,
            "not a table",
        ),
    ] {
        let home = tempdir().unwrap();
        fs::write(home.path().join("settings"), before).unwrap();
        let printed = edit(home.path(), "install", options).exits(code);
        assert_has(&printed.stderr, &[cause]);
        assert!(!printed.stderr.contains("secret"), "{printed:?}");
        assert_eq!(text(home.path()), before);
    }
}

#[test]
fn a_flat_file_stays_flat_and_a_replaced_table_keeps_its_place() {
    let home = tempdir().unwrap();
    let (home, url) = (home.path(), "--name old --replace --url http://localhost/");
    fs::write(home.join("settings"), r#"{"notes":{"command":"notes"}}"#).unwrap();
    edit(home, "install", &format!("claude-code {url}")).exits(0);
    assert_eq!(read(home)["old"]["url"], "http://localhost/");

    fs::write(home.join("settings"), TOML).unwrap();
    edit(home, "install", &format!("codex {url}")).exits(0);
    assert_eq!(
        text(home),
        TOML.replace("command = \"a\"", "url = \"http://localhost/\"")
    );
}

#[test]
fn the_comments_above_a_removed_table_stay() {
    let home = tempdir().unwrap();
    let table = "[mcp_servers.old]\ncommand = 'a'\n[mcp_servers.old.env]\nA = 'b'\n";
    fs::write(
        home.path().join("settings"),
        format!("# model = 'o3'\n{table}[tui]\n"),
    )
    .unwrap();
    edit(home.path(), "uninstall", "codex old").exits(0);
    assert_eq!(text(home.path()), "# model = 'o3'\n[tui]\n");
}

#[test]
fn an_entry_that_does_not_start_is_pointed_out() {
    let home = tempdir().unwrap();
    let printed = edit(home.path(), "install", "cursor --")
        .args([FIXTURE, "absent"])
        .exits(0);
    assert_has(
        &printed.stderr,
        &["warning: the server does not start", "unknown mode"],
    );
}

#[tokio::test]
async fn the_entry_for_dev_serves_the_package_from_anywhere() {
    let package = Package::new(json!({}), "first");
    let cargo = format!("cursor --dev --bin hello --env CARGO={FIXTURE}");
    let printed = edit(package.folder(), "install", &cargo)
        .env("CARGO", FIXTURE)
        .exits(0);
    assert_eq!(printed.stderr, "");
    let entry = &read(package.folder())["mcpServers"]["hello"];
    assert!(entry["env"]["PATH"].is_string());
    assert_eq!(start(entry).await, "hello");
}

#[tokio::test]
#[cfg(unix)]
async fn a_runner_gets_what_it_needs_and_the_servers_name() {
    let home = tempdir().unwrap();
    let home = &home.path().canonicalize().unwrap();
    // Written by another process, since a file that a thread here holds open cannot be run.
    let setup = r#"mkdir bin sub; touch server.py sub/server.py Cargo.toml; cd bin
        printf '#!/bin/sh\nexec "%s" showcase' "$0" > own-node
        printf '#!/usr/bin/env own-node' > npx
        printf '#!/bin/sh\ntest -d "$2" && exec own-node' > uv
        printf '#!/bin/sh\ntest -f "${2#*=}" && exec own-node' > cargo
        cp own-node python3; chmod +x *"#;
    Command::new("sh")
        .args(["-c", setup, FIXTURE])
        .current_dir(home)
        .exits(0);
    let at = |file: &str| home.join(file).display().to_string();

    for (command, args, note) in [
        ("npx -y notes", json!(["-y", "notes"]), ""),
        (
            "uv --directory sub run server.py",
            json!(["--directory", at("sub"), "run", "server.py"]),
            "needs your PATH",
        ),
        (
            "python3 --dir ./sub server.py",
            json!(["--dir", at("sub"), at("server.py")]),
            "",
        ),
        (
            "cargo run -q",
            json!(["run", format!("--manifest-path={}", at("Cargo.toml")), "-q"]),
            "--dev",
        ),
    ] {
        let mut install = edit(home, "install", &format!("cursor --replace -- {command}"));
        assert_has(&install.env("PATH", at("bin")).exits(0).stderr, &[note]);
        let entry = &read(home)["mcpServers"]["showcase"];
        assert_eq!(entry["args"], args);
        assert_eq!(start(entry).await, "showcase");
    }
}
