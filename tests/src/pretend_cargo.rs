//! As much of Cargo as `dev` and `pack` use, for tests that cannot wait for a compiler or have none.
//!
//! A package's `Cargo.toml` holds the JSON that `cargo metadata` is to give for it. Its
//! `src/main.rs` holds the name of the server's newest tool.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use serde_json::{Value, json};
use toolwright::NoArguments;
use toolwright::prelude::*;

pub fn run() -> Result<()> {
    let (here, words) = (env::current_dir()?, Vec::from_iter(env::args()));
    let option = |name: &str| Some(&*words[words.iter().position(|word| word == name)? + 1]);
    match &*words[1] {
        "metadata" => println!("{}", metadata(&here)?),
        "build" => {
            let folder = here.join("target").join(option("--target").unwrap_or(""));
            let program = build(&folder.join(option("--profile").unwrap_or("debug")))?;
            println!("{}", json!({"executable": program}));
        }
        _ => println!("host: x86_64-unknown-linux-gnu"),
    }
    Ok(())
}

fn metadata(here: &Path) -> Result<Value> {
    let mut package: Value = fs::read_to_string("Cargo.toml")?.parse()?;
    package["id"] = json!("hello");
    package["name"] = json!("hello");
    package["version"] = json!("1.2.3");
    package["manifest_path"] = json!(here.join("Cargo.toml"));
    package["targets"] = json!([{"name": "hello", "kind": ["bin"]}]);
    if package["metadata"]["toolwright"]["args"].is_null() {
        package["metadata"]["toolwright"]["args"] = json!(["built", here]);
    }
    Ok(json!({
        "packages": [package],
        "workspace_default_members": ["hello"],
        "workspace_root": here,
        "target_directory": here.join("target"),
    }))
}

fn build(folder: &Path) -> Result<PathBuf> {
    let source = fs::read_to_string("src/main.rs")?;
    if source.contains('{') {
        eprintln!("error: this file contains an unclosed delimiter");
        std::process::exit(101);
    }
    fs::create_dir_all(folder)?;
    let is_fresh = fs::read_to_string("target/source").is_ok_and(|old| old == source);
    fs::write("target/source", source)?;
    if !folder.ends_with("debug") {
        return script(folder);
    }
    let program = folder.join(format!("hello{}", env::consts::EXE_SUFFIX));
    if !is_fresh {
        // In place, which no system allows while the program runs.
        fs::copy(env::current_exe()?, &program)?;
        let file = fs::File::options().append(true).open(&program)?;
        file.set_modified(std::time::SystemTime::now())?;
    }
    Ok(program)
}

/// Stands for this program, which would take long to compress.
fn script(folder: &Path) -> Result<PathBuf> {
    let this = env::current_exe()?.display().to_string();
    let (name, text) = match cfg!(windows) {
        true => ("hello.cmd", format!("@\"{this}\" %*")),
        false => ("hello", format!("#!/bin/sh\nexec '{this}' \"$@\"")),
    };
    let script = folder.join(name);
    fs::write(&script, text)?;
    fs::set_permissions(&script, fs::metadata(this)?.permissions())?;
    Ok(script)
}

struct Built {
    source: String,
    package: PathBuf,
}

/// Give the server's source, once the file `target/go` exists.
#[tool(read_only)]
async fn source(built: State<Built>, ctx: Ctx) -> String {
    ctx.progress(0, None, "waiting").await;
    while !built.package.join("target/go").exists() {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    built.source.clone()
}

/// Serves what was last built in this package.
pub fn serve(package: PathBuf) -> Result<()> {
    let text = fs::read_to_string(package.join("target/source"))?;
    match &*text {
        "crash" => return Err("it has crashed".into()),
        "needs_key" => _ = env::var("API_KEY")?,
        _ => {}
    }
    let newest = Tool::builder(&*text).description("Do nothing.");
    let built = Built {
        source: text,
        package,
    };
    let server = server!().state(built).tool(source);
    Ok(server
        .tool(newest.handler(|_, _: NoArguments| async { Ok(()) }))
        .run_stdio()?)
}
