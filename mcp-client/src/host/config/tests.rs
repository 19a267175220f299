use super::text::MAX_FILE_BYTES;
use super::*;

/// Each server's launch, or its mistake as a user reads it.
fn launches(text: &str, is_in_project: bool) -> Vec<(String, Result<Launch, String>)> {
    let variables = Variables {
        workspace: Path::new("/code/app"),
        home: Some(Path::new("/users/me")),
        environment: &|name| match name {
            "TOKEN" => Some("密钥".into()),
            "NESTED" => Some("${TOKEN}".into()),
            "TOOLWRIGHT_INPUT_API_KEY" => Some("typed".into()),
            _ => None,
        },
        inputs: &[],
        own: &[],
    };
    let source = Source { text, path: None };
    let shown = |error| source.error(error).to_string();
    let listed = file::servers(text, &variables, is_in_project, "/code/current".as_ref());
    (listed.map_err(shown).unwrap().into_iter())
        .map(|server| (server.key, server.launch.map_err(shown)))
        .collect()
}

/// The entry starts a line of its own, so that its columns are easy to count.
fn launch(entry: &str) -> Result<Launch, String> {
    let text = format!("{{\"mcpServers\": {{\"a\":\n{entry}}}}}");
    launches(&text, false).remove(0).1
}

fn command(program: &str, args: &[&str], env: &[(&str, &str)], cwd: Option<&str>) -> Launch {
    Launch::Command {
        program: program.into(),
        args: args.iter().map(|arg| arg.to_string()).collect(),
        env: (env
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string())))
        .collect(),
        cwd: cwd.map(Into::into),
    }
}

fn keys(config: &HostConfig) -> Vec<&str> {
    config.servers().map(|(key, _)| key).collect()
}

fn read(bytes: &[u8]) -> Result<HostConfig, ConfigError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mcp.json");
    std::fs::write(&path, bytes).unwrap();
    HostConfig::read(path)
}

#[test]
fn a_file_is_read_as_people_write_it() {
    let text = r#"{
        // A comment.
        "globalShortcut": "Ctrl+Space",
        "mcpServers": {
            "//": "a comment as a member",
            "zebra": {
                "command": " uvx ", "args": ["--python", 3.10, "",], /* trailing commas */
                "env": {"PORT": 8080, "DEBUG": true, "GONE": null},
                "cwd": "", "autoApprove": [], "disabled": false, "url": null,
            },
            "off": {"command": "${input:unread}", "disabled": true},
            "also off": {"command": "x", "enabled": false},
            "apple": {"type": "streamable-http", "url": "http://a.test/mcp", "headers": {"N": 1}},
        },
    }"#;
    let env = [("PORT", "8080"), ("DEBUG", "true")];
    let zebra = command("uvx", &["--python", "3.10", ""], &env, None);
    let apple = Launch::Url {
        url: "http://a.test/mcp".into(),
        headers: vec![("N".into(), "1".into())],
        is_sse: false,
    };
    assert_eq!(
        launches(text, false),
        [("zebra".into(), Ok(zebra)), ("apple".into(), Ok(apple))]
    );
}

#[test]
fn every_section_counts_in_the_order_of_the_file() {
    let text = r#"{
        "servers": {"c": {"command": "x", "alwaysAsk": true}}, "inputs": [],
        "mcp": {"servers": {"a": {"command": "x"}}},
        "mcpServers": {"b": {"serverUrl": "http://a.test"}}
    }"#;
    let config: HostConfig = text.parse().unwrap();
    assert_eq!(keys(&config), ["c", "a", "b"]);
    assert!(config.servers().all(|(_, transport)| transport.is_ok()));
    assert!(config.servers[0].always_asks && !config.servers[1].always_asks);
    assert!(config.always_ask("d").is_err());
}

#[test]
fn an_entry_that_is_repeated_for_another_host_is_one_server() {
    let text = r#"{
        "mcpServers": {"a": {"command": "x"}},
        "servers": {"a": {"type": "stdio", "command": "x", "args": []}}
    }"#;
    let once = [("a".into(), Ok(command("x", &[], &[], None)))];
    assert_eq!(launches(text, false), once);
}

#[test]
fn half_an_emoji_in_a_host_s_history_spoils_nothing() {
    let text = br#"{"history": ["cut \ud83d"], "mcpServers": {"a": {"command": "x"}}}"#;
    assert_eq!(keys(&read(text).unwrap()), ["a"]);
}

#[test]
fn variables_are_filled_in_once() {
    for (written, meant) in [
        ("${TOKEN}/${env:TOKEN}", "密钥/密钥"),
        ("${TOKEN:-no}", "密钥"),
        ("${UNSET:-http://a.test:80}", "http://a.test:80"),
        ("${env:UNSET:-}", ""),
        ("${NESTED}", "${TOKEN}"),
        ("${UNSET:-${TOKEN}/d}", "密钥/d"),
        ("${TOKEN:-${UNSET}/d}", "密钥"),
        ("${UNSET:-${UNSET:-${NESTED}}}!", "${TOKEN}!"),
        (
            "${workspaceFolder} ${workspaceFolderBasename}",
            "/code/app app",
        ),
        ("${userHome}", "/users/me"),
        ("${/}", std::path::MAIN_SEPARATOR_STR),
        (
            "$TOKEN ${1} ${} ${f%.txt} ${",
            "$TOKEN ${1} ${} ${f%.txt} ${",
        ),
    ] {
        let entry = format!(r#"{{"command": "x", "args": ["{written}"]}}"#);
        assert_eq!(launch(&entry), Ok(command("x", &[meant], &[], None)));
    }
}

#[test]
fn paths_are_taken_from_the_workspace_and_the_home() {
    assert_eq!(
        launch(r#"{"command": "bin/x", "cwd": "sub"}"#),
        Ok(command(
            "/code/app/sub/bin/x",
            &[],
            &[],
            Some("/code/app/sub")
        ))
    );
    assert_eq!(
        launch(r#"{"command": "~/x", "cwd": "~"}"#),
        Ok(command("/users/me/x", &[], &[], Some("/users/me")))
    );
    assert_eq!(
        launches(r#"{"servers": {"a": {"command": "x"}}}"#, true)[0].1,
        Ok(command("x", &[], &[], Some("/code/app")))
    );
    for (file, is_in_project) in [
        ("/app/.vscode/mcp.json", true),
        ("/app/.cursor/mcp.json", true),
        ("/app/.mcp.json", true),
        ("/app/servers.json", false),
    ] {
        assert_eq!(workspace(file.as_ref()), ("/app".into(), is_in_project));
    }
}

#[test]
fn a_mistake_in_an_entry_has_its_place_and_its_cause() {
    for (entry, column, cause) in [
        (r#"{"comand": "x"}"#, 1, "needs a `command` or a `url`"),
        (r#"{"command": "x", "url": "y"}"#, 1, "both"),
        (r#"{"type": "http", "command": "x"}"#, 1, "needs a `url`"),
        (r#""npx x""#, 1, "must be an object, not a string"),
        (r#"{"command": ["x"]}"#, 13, "a string, not a list"),
        (r#"{"command": " "}"#, 13, "`command` is empty"),
        (r#"{"command": "C:\tools"}"#, 13, r"write each `\` as `\\`"),
        (
            r#"{"command": "天气", "args": "-y"}"#,
            27,
            "a list of strings",
        ),
        (r#"{"command": "x", "env": {"A": []}}"#, 31, "`A` must be"),
        (r#"{"command": "x", "command": "y"}"#, 18, "given twice"),
        (r#"{"command": "x", "envFile": ".env"}"#, 29, "`envFile`"),
        (
            r#"{"command": "x", "sandboxEnabled": true}"#,
            18,
            "no sandbox",
        ),
        (
            r#"{"disabled": "yes", "command": "x"}"#,
            14,
            "true or false",
        ),
        (r#"{"alwaysAsk": 1, "command": "x"}"#, 15, "true or false"),
        (r#"{"type": "ws", "url": "y"}"#, 10, r#"not "ws""#),
        (r#"{"url": "${input:key}"}"#, 9, "`TOOLWRIGHT_INPUT_KEY`"),
        (r#"{"url": "${UNSET}"}"#, 9, "`UNSET` is not set"),
        (r#"{"url": "${command:pick}"}"#, 9, "only an editor"),
        (
            r#"{"command": "y"}, "a": {"command": "z"}"#,
            19,
            "a second server",
        ),
        (r#"{"url": "a.test/mcp"}"#, 9, "must start with http://"),
        (
            r#"{"url": "http://a.test", "headers": {"A: b": ""}}"#,
            37,
            "the name of header 1",
        ),
    ] {
        let shown = launch(entry).unwrap_err();
        let place = format!("line 2, column {column}: ");
        assert!(
            shown.starts_with(&place) && shown.contains(cause),
            "{entry}: {shown}"
        );
    }
}

#[test]
fn a_file_that_cannot_be_understood_is_refused_with_its_place() {
    for (bytes, place, cause) in [
        (&b""[..], "1:1", "empty"),
        (b"[]", "1:1", "must be an object"),
        (b"```json\n{}\n```", "1:1", "Markdown fence"),
        (b"\"servers\": {}", "1:10", "one pair of braces"),
        ("{“servers”: {}}".as_bytes(), "1:2", "'“' (U+201C)"),
        ("{\u{200b}}".as_bytes(), "1:2", "(U+200B)"),
        (b"{\"mcpservers\": {}}", "1:1", "no `mcpServers`"),
        (b"{\r\n\"servers\": []}", "2:12", "a member for each server"),
        (b"{\r\"a\": 1\r\"servers\": {}}", "2:7", "comma"),
        (b"{\"servers\":\n\"C:\\Users\"}", "2:4", "write each"),
        (b"{\"servers\":\n\"\xCC\xEC\"}", "2:2", "not UTF-8"),
        (b"{\0}\0", "1:2", "not UTF-8"),
    ] {
        let shown = read(bytes).unwrap_err().to_string();
        let place = format!("mcp.json:{place}: ");
        assert!(shown.contains(&place) && shown.contains(cause), "{shown}");
    }
    let missing = HostConfig::read("no/such.json").unwrap_err();
    assert!(missing.to_string().starts_with("no/such.json: "));
    assert_eq!(missing.place(), None);
}

#[test]
fn files_from_windows_read_like_clean_ones() {
    let text = "\u{FEFF}{\r\n\"mcpServers\": {\"天气\": {\"command\": \"x\"}}}\r\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    for bytes in [
        text.as_bytes().to_vec(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(keys(&read(&bytes).unwrap()), ["天气"]);
    }
}

#[test]
fn input_past_the_limits_is_refused() {
    let large = read(&vec![b' '; MAX_FILE_BYTES as usize + 1]).unwrap_err();
    assert!(large.to_string().contains("at most 16 MiB"), "{large}");

    let entries: String = (0..1025).map(|key| format!("\"{key}\": {{}},")).collect();
    let many = format!("{{\"servers\": {{{entries}}}}}").parse::<HostConfig>();
    assert!(many.unwrap_err().to_string().contains("at most 1024"));
}

#[test]
fn a_server_set_in_code_mends_an_entry_in_its_place() {
    let config: HostConfig = r#"{"servers": {"a": {}, "b": {"command": "y"}}}"#.parse().unwrap();
    let usable = |config: &HostConfig| config.servers().filter(|server| server.1.is_ok()).count();
    assert_eq!(usable(&config), 1);
    let config = config
        .server("c", Transport::command("x"))
        .server("a", Transport::command("x"));
    assert_eq!((keys(&config), usable(&config)), (vec!["a", "b", "c"], 3));
}

#[test]
fn entries_may_stand_in_the_root() {
    let text = r#"{"$schema": "s", "notes": {"command": "notes"}, "typo": {"comand": "x"}}"#;
    let found = launches(text, false);
    assert_eq!(
        found[0],
        ("notes".into(), Ok(command("notes", &[], &[], None)))
    );
    assert!(found.len() == 2 && found[1].1.is_err());
    // Beside a section they are settings of the host's own.
    let mixed = r#"{"notes": {"command": "notes"}, "mcpServers": {}}"#;
    assert_eq!(launches(mixed, false), []);
}

#[test]
fn a_variable_that_the_entry_sets_is_left_to_its_command() {
    let entry =
        r#"{"command": "x", "args": ["A:${KEY}", "${TOKEN}"], "env": {"KEY": "k", "TOKEN": "t"}}"#;
    let env = [("KEY", "k"), ("TOKEN", "t")];
    assert_eq!(
        launch(entry),
        Ok(command("x", &["A:${KEY}", "密钥"], &env, None))
    );
}

#[test]
fn variables_nest_only_so_deep() {
    let nested = "${A:-".repeat(10_000) + &"}".repeat(10_000);
    let refusal = launch(&format!(r#"{{"command": "{nested}"}}"#)).unwrap_err();
    assert!(refusal.contains("at most 8 deep"), "{refusal}");
}

#[test]
fn claude_code_s_settings_for_the_current_folder_apply() {
    let projects = r#""projects": {
        "/code/other": {"mcpServers": {"far": {"command": "x"}}, "disabledMcpServers": ["kept"]},
        "/code/current": {"mcpServers": {"both": {"command": "local"}}, "disabledMcpServers": ["off"]}
    }"#;
    let shared =
        r#"{"both": {"command": "user"}, "kept": {"command": "x"}, "off": {"command": "x"}}"#;
    let local = || {
        (
            "both".into(),
            Ok(command("local", &[], &[], Some("/code/current"))),
        )
    };
    assert_eq!(
        launches(&format!(r#"{{"mcpServers": {shared}, {projects}}}"#), false),
        [("kept".into(), Ok(command("x", &[], &[], None))), local()]
    );
    assert_eq!(launches(&format!("{{{projects}}}"), false), [local()]);
    let elsewhere = format!("{{{projects}}}").parse::<HostConfig>().unwrap_err();
    assert!(elsewhere.to_string().contains("for the current folder"));
}

#[test]
fn an_input_is_answered_by_a_variable_or_its_default() {
    let text = r#"{
        "inputs": [{"id": "api-key", "default": "no"}, {"id": "db", "default": "${workspaceFolder}/db"}],
        "servers": {"a": {"command": "x", "args": ["${input:api-key}", "${input:db}"]}}
    }"#;
    let meant = command("x", &["typed", "/code/app/db"], &[], None);
    assert_eq!(launches(text, false)[0].1, Ok(meant));
}

#[test]
fn an_env_file_is_read_as_vs_code_reads_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = "\u{FEFF}A=pa$$ word\r\n\r\n# B=1\r\nexport C = \"1\\n#2\" # why\nD: 'x\\n'\nE=\nodd\nF=a=b#c";
    std::fs::write(&file, text).unwrap();
    let entry = serde_json::json!({"command": "x", "envFile": file.path(), "env": {"A": "wins"}});
    let env = [
        ("A", "pa$$ word"),
        ("C", "1\n#2"),
        ("D", "x\\n"),
        ("E", ""),
        ("F", "a=b"),
        ("A", "wins"),
    ];
    assert_eq!(
        launch(&entry.to_string()),
        Ok(command("x", &[], &env, None))
    );

    std::fs::write(&file, b"A=\xCC\xEC").unwrap();
    assert!(
        launch(&entry.to_string())
            .unwrap_err()
            .contains("not UTF-8")
    );
}

#[test]
fn the_deprecated_transport_is_taken() {
    let old = launch(r#"{"type": "sse", "url": "http://a.test/sse"}"#);
    assert!(matches!(old, Ok(Launch::Url { is_sse: true, .. })));
}
