use std::fs::{self, File};
use std::process::Command;

use aws_lc_rs::digest::{SHA256, digest};
use serde_json::{Value, json};
use zip::ZipArchive;

use super::package::Package;
use super::{Exits, FIXTURE, assert_has, toolwright};

const BUNDLE: &str = "hello-1.2.3-x86_64-unknown-linux-gnu.mcpb";

fn pack(package: &Package, options: &str) -> Command {
    let mut command = toolwright(&format!("pack {options}"));
    command.env("CARGO", FIXTURE).current_dir(package.folder());
    command
}

fn open(package: &Package, bundle: &str) -> (ZipArchive<File>, Value) {
    let mut archive = ZipArchive::new(File::open(package.path(bundle)).unwrap()).unwrap();
    let manifest = serde_json::from_reader(archive.by_name("manifest.json").unwrap());
    (archive, manifest.unwrap())
}

fn entry(package: &Package, file: &str) -> Value {
    fs::read_to_string(package.path(file))
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn the_bundle_and_the_entry_come_from_the_manifest_and_the_server() {
    let settings = json!({
        "API_KEY": {"description": "Your key.", "secret": true},
        "LIMIT": {"description": "How many.", "title": "Limit", "default": 5},
        "NOTES": {"description": "Where.", "type": "directory", "required": false},
    });
    let manifest = json!({
        "description": "Says\n hello",
        "repository": "https://github.com/example/hello.git",
        "readme": "README.md",
        "metadata": {"toolwright": {"settings": settings}},
    });
    let package = Package::new(manifest, "needs_key");
    package.save("README.md", "mcp-name: io.github.example/hello\r\n");
    package.save("LICENSE-MIT", "");
    let printed = pack(&package, "").env("API_KEY", "hunter2").exits(0);
    assert!(!printed.stderr.contains("placeholders"), "{printed:?}");

    let bundle = format!("target/pack/{BUNDLE}");
    let (mut archive, manifest) = open(&package, &bundle);
    let mode = archive.by_name("server/hello").unwrap().unix_mode();
    assert_eq!((archive.len(), mode.unwrap() & 0o777), (4, 0o755));
    assert_eq!(manifest["author"]["name"], "example");
    assert_eq!(
        manifest["tools"][1],
        json!({"name": "needs_key", "description": "Do nothing."})
    );
    let launch = &manifest["server"]["mcp_config"];
    assert_eq!(launch["command"], "${__dirname}/server/hello");
    assert_eq!(launch["env"]["API_KEY"], "${user_config.API_KEY}");
    let facts = |name: &str| {
        ["type", "required", "sensitive", "default"].map(|key| &manifest["user_config"][name][key])
    };
    assert_eq!(json!(facts("API_KEY")), json!(["string", true, true, null]));
    assert_eq!(json!(facts("LIMIT")), json!(["number", false, false, 5]));
    assert_eq!(
        json!(facts("NOTES")),
        json!(["directory", false, false, ""])
    );

    let entry = entry(&package, "target/pack/server.json");
    let bytes = fs::read(package.path(&bundle)).unwrap();
    let hash = digest(&SHA256, &bytes);
    let hash: String = hash.as_ref().iter().map(|it| format!("{it:02x}")).collect();
    assert_eq!(entry["name"], "io.github.example/hello");
    assert_eq!(entry["description"], "Says hello");
    assert_eq!(entry["packages"][0]["fileSha256"], hash);
    assert_eq!(
        entry["packages"][0]["identifier"],
        format!("https://github.com/example/hello/releases/download/v1.2.3/{BUNDLE}")
    );
    assert_eq!(
        entry["packages"][0]["environmentVariables"][0]["isSecret"],
        true
    );
    assert_eq!(entry["packages"][1]["registryType"], "cargo");
    assert!(!format!("{manifest}{entry}").contains("hunter2"));

    // Now with a stand-in for the key.
    pack(&package, "").exits(0);
    assert_eq!(fs::read(package.path(&bundle)).unwrap(), bytes);
}

#[test]
fn each_target_gets_a_bundle_and_each_missing_field_is_named() {
    let package = Package::new(json!({"description": "长".repeat(101)}), "greet");
    let options = "--out dist --target x86_64-pc-windows-msvc --target aarch64-apple-darwin";
    let printed = pack(&package, options).exits(0);
    let fields = [
        "package.repository",
        "registry-name",
        "package.description",
        "package.authors",
    ];
    assert_has(&printed.stderr, &fields);
    for (triple, platform, program) in [
        ("x86_64-pc-windows-msvc", "win32", "server/hello.exe"),
        ("aarch64-apple-darwin", "darwin", "server/hello"),
    ] {
        let (mut archive, manifest) = open(&package, &format!("dist/hello-1.2.3-{triple}.mcpb"));
        assert_eq!(manifest["compatibility"]["platforms"], json!([platform]));
        assert_eq!(manifest["server"]["entry_point"], program);
        assert!(archive.by_name(program).is_ok() && package.path("target").join(triple).exists());
    }
    let entry = entry(&package, "dist/server.json");
    assert_eq!(entry["packages"].as_array().unwrap().len(), 2);
    assert!(entry["description"].as_str().unwrap().chars().count() <= 100);
}

#[test]
fn a_refusal_names_its_cause_and_writes_nothing() {
    let setting = |fields: Value| json!({"settings": {"KEY": fields}});
    for (ours, source, options, code, cause) in [
        (json!({}), "fn {", "", 1, "unclosed delimiter"),
        (json!({}), "crash", "", 4, "it has crashed"),
        (
            json!({"args": ["faulty", "banner"]}),
            "",
            "",
            1,
            "not passed the check",
        ),
        (
            json!({}),
            "greet",
            "--target wasm32-wasip2",
            2,
            "wasm32-wasip2",
        ),
        (
            json!({"titel": "a"}),
            "greet",
            "",
            5,
            "unknown field `titel`",
        ),
        (
            setting(json!({})),
            "greet",
            "",
            5,
            "settings.KEY]: missing field `description`",
        ),
        (
            setting(json!({"description": "", "secret": true, "default": "a"})),
            "greet",
            "",
            5,
            "would be published",
        ),
        (
            setting(json!({"description": "", "type": "number", "default": "a"})),
            "greet",
            "",
            5,
            "not of its `type`",
        ),
    ] {
        let package = Package::new(json!({"metadata": {"toolwright": ours}}), source);
        assert_has(&pack(&package, options).exits(code).stderr, &[cause]);
        assert!(!package.path("target/pack").exists());
    }
}
