use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use super::{Exits, FIXTURE, assert_has, at_home};

/// A home with one settings file, `mcp.json`.
struct Home(TempDir);

impl Home {
    fn with(settings: impl AsRef<[u8]>) -> Self {
        let home = Self(tempdir().unwrap());
        fs::write(home.file(), settings).unwrap();
        home
    }

    fn file(&self) -> PathBuf {
        self.0.path().join("mcp.json")
    }

    fn text(&self) -> String {
        fs::read_to_string(self.file()).unwrap()
    }

    fn install(&self, options: &str) -> Command {
        let mut command = at_home(
            self.0.path(),
            &format!("install {options} --no-check --file mcp.json --"),
        );
        command.arg(FIXTURE);
        command
    }
}

/// The fixture's path as an entry has it. Under Wine it gains a drive.
fn written() -> PathBuf {
    std::path::absolute(FIXTURE).unwrap()
}

fn read(path: &Path) -> Value {
    fs::read_to_string(path).unwrap().parse().unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn each_host_gets_its_own_file_and_form() {
    let home = tempdir().unwrap();
    let bare = json!({"command": written(), "args": ["showcase"], "env": {"KEY": "a=b"}});
    let mut typed = bare.clone();
    typed["type"] = json!("stdio");
    for (host, file, section, entry) in [
        (
            "claude-desktop",
            ".config/Claude/claude_desktop_config.json",
            "mcpServers",
            &bare,
        ),
        ("claude-code", ".claude.json", "mcpServers", &typed),
        ("cursor", ".cursor/mcp.json", "mcpServers", &typed),
        ("vscode", ".config/Code/User/mcp.json", "servers", &typed),
    ] {
        let arguments = format!("install {host} --env KEY=a=b -- fixture showcase");
        let mut install = at_home(home.path(), &arguments);
        let printed = install
            .env("PATH", Path::new(FIXTURE).parent().unwrap())
            .exits(0);
        assert_has(&printed.stdout, &[file]);
        assert_eq!(
            read(&home.path().join(file)),
            json!({section: {"fixture": entry}})
        );
    }
}

#[test]
fn comments_layout_and_line_endings_are_kept() {
    let before = "// mine\n{\n\t\"big\": 12345678901234567890123, /* 1.50 */\n\t\"servers\": {\n\
                  \t\t\"old\": {\"url\": \"\\u676d\"}, // keep\n@\t},\n\t\"inputs\": []\n}\n";
    let added = format!(
        "\t\t\"fixture\": {{\n\t\t\t\"type\": \"stdio\",\n\t\t\t\"command\": {},\n\
         \t\t\t\"args\": [\"杭州 \\\"x\\\"\"],\n\t\t}},\n",
        json!(written())
    );
    for ending in ["\n", "\r\n"] {
        let home = Home::with(before.replace('@', "").replace('\n', ending));
        let printed = home.install("vscode").arg("杭州 \"x\"").exits(0);
        assert_eq!(
            home.text(),
            before.replace('@', &added).replace('\n', ending)
        );
        assert_eq!(printed.stderr, "");
    }
}

#[test]
fn files_from_windows_tools_read_like_clean_ones() {
    let text = r#"{"theme": "墨"}"#;
    let marked = format!("\u{feff}{text}");
    let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let clean = Home::with(text);
    clean.install("cursor").exits(0);
    assert_eq!(read(&clean.file())["theme"], "墨");
    for bytes in [marked.into_bytes(), little, big] {
        let home = Home::with(bytes);
        home.install("cursor").exits(0);
        assert_eq!(home.text(), clean.text());
    }
}

#[test]
fn what_cannot_be_understood_is_never_overwritten() {
    for (settings, cause) in [
        (&b"{\n  \"a\": 1\n  \"b\": 2\n}"[..], "line 2"),
        (b"{\"mcpServers\": {", "not valid JSON"),
        (br#"{"path": "C:\Users"}"#, "not valid JSON"),
        ("{“a”: 1}".as_bytes(), "U+201C"),
        (b"[]", "not a JSON object"),
        (br#"{"mcpServers": []}"#, "\"mcpServers\" is not an object"),
        (b"{\"caf\xe9\": 1}", "not valid UTF-8"),
    ] {
        let home = Home::with(settings);
        let printed = home.install("cursor --replace").exits(5);
        assert_has(&printed.stderr, &["mcp.json", cause, "Nothing was changed"]);
        assert_eq!(fs::read(home.file()).unwrap(), settings);
        assert_eq!(fs::read_dir(&home.0).unwrap().count(), 1);
    }
}

#[test]
fn half_an_emoji_in_the_history_is_kept_as_it_is() {
    let text = "{\n  \"a\": \"墨@\",\n  \"mcpServers\": {},\n  \"z\": \"@\"\n}\n";
    let (clean, cut) = (Home::with(text), Home::with(text.replace('@', r"\uD83D")));
    for home in [&clean, &cut] {
        assert_eq!(home.install("claude-code").exits(0).stderr, "");
    }
    assert_eq!(cut.text().replace(r"\uD83D", "@"), clean.text());
    assert_eq!(cut.text().matches(r"\uD83D").count(), 2);
}

#[test]
fn an_entry_that_leaves_out_the_defaults_is_the_same_one() {
    let home = Home::with(json!({"mcpServers": {"fixture": {"command": written()}}}).to_string());
    assert_has(&home.install("cursor").exits(0).stdout, &["already"]);
    home.install("cursor").arg("x").exits(2);
}

#[test]
fn a_huge_file_is_refused() {
    let home = Home::with("");
    fs::File::create(home.file())
        .unwrap()
        .set_len(65 << 20)
        .unwrap();
    assert_has(
        &home.install("cursor").exits(5).stderr,
        &["larger than 64 MiB"],
    );
}

#[test]
fn a_dry_run_shows_the_entry_and_writes_nothing() {
    let home = tempdir().unwrap();
    let mut install = at_home(home.path(), "install cursor --dry-run --name demo --");
    let printed = install.arg(FIXTURE).exits(0);
    assert_has(
        &printed.stdout,
        &["mcp.json", "\"demo\"", &json!(written()).to_string()],
    );
    assert_eq!(fs::read_dir(&home).unwrap().count(), 0);
}

#[test]
fn an_entry_with_the_same_name_is_replaced_only_on_request() {
    let mine = json!({"command": written(), "args": [], "env": {"KEY": "secret"}});
    let before = json!({"mcpServers": {"fixture": mine}}).to_string();
    let home = Home::with(&before);

    assert_has(
        &home.install("claude-desktop").exits(0).stdout,
        &["already"],
    );
    assert_has(
        &home.install("claude-desktop").arg("x").exits(2).stderr,
        &["--replace"],
    );
    assert_eq!(home.text(), before);

    home.install("claude-desktop --replace").arg("x").exits(0);
    let replaced = json!({"mcpServers": {"fixture": {"command": written(), "args": ["x"]}}});
    assert_eq!(read(&home.file()), replaced);
}

#[test]
fn of_two_sections_the_one_that_hosts_read_gets_the_entry() {
    let home = Home::with(r#"{"mcpServers": {}, "mcpServers": {}}"#);
    home.install("cursor").exits(0);
    assert_eq!(
        read(&home.file())["mcpServers"]["fixture"]["command"],
        json!(written())
    );
}

#[test]
fn comments_that_the_host_cannot_read_are_pointed_out() {
    let printed = Home::with("// mine\n{}").install("claude-desktop").exits(0);
    assert_has(
        &printed.stderr,
        &["warning", "Claude Desktop does not read"],
    );
}

#[test]
fn a_missing_program_is_refused() {
    let home = tempdir().unwrap();
    let printed = at_home(home.path(), "install cursor -- ./absent").exits(2);
    assert_has(&printed.stderr, &["./absent"]);
    assert_eq!(fs::read_dir(&home).unwrap().count(), 0);
}

#[test]
#[cfg(unix)]
fn relative_paths_become_absolute_and_a_linked_program_stays_the_link() {
    let home = Home::with("");
    let folder = home.0.path().canonicalize().unwrap();
    std::os::unix::fs::symlink(FIXTURE, folder.join("python")).unwrap();
    for name in ["server.py", "serve"] {
        fs::write(folder.join(name), "").unwrap();
    }
    let command = "./python server.py serve --data=./server.py absent.py";
    at_home(
        &folder,
        &format!("install cursor --file mcp.json -- {command}"),
    )
    .exits(0);

    let entry = &read(&home.file())["mcpServers"]["python"];
    let script = folder.join("server.py").display().to_string();
    assert_eq!(entry["command"], json!(folder.join("python")));
    assert_eq!(
        entry["args"],
        json!([script, "serve", format!("--data={script}"), "absent.py"])
    );
}

#[test]
#[cfg(unix)]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt as _, symlink};

    let home = Home(tempdir().unwrap());
    let real = home.0.path().join("dotfiles/real.json");
    let mode = || fs::metadata(&real).unwrap().permissions().mode() & 0o777;
    let chmod = |mode| fs::set_permissions(&real, fs::Permissions::from_mode(mode)).unwrap();
    symlink("dotfiles/real.json", home.file()).unwrap();

    home.install("cursor --name first").exits(0);
    assert_eq!(mode(), 0o600);
    chmod(0o640);
    home.install("cursor --name second").exits(0);
    assert_eq!(mode(), 0o640);
    chmod(0o444);
    assert_has(
        &home.install("cursor --name third").exits(5).stderr,
        &["read-only"],
    );

    assert!(home.file().is_symlink());
    assert_eq!(read(&real)["mcpServers"].as_object().unwrap().len(), 2);
    assert_eq!(fs::read_dir(real.parent().unwrap()).unwrap().count(), 1);
}
