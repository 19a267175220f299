use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::tempdir;

use super::{Exits, FIXTURE, assert_has, toolwright};
use crate::binaries::root;

#[test]
#[cfg_attr(wine, ignore = "Wine has no Cargo")]
fn the_new_package_passes_its_own_test() {
    let parent = tempdir().unwrap();
    let package = parent.path().join("my servers/hello-mcp");
    // Relative to where the command runs, not to the package.
    toolwright("new --path .")
        .arg(&package)
        .current_dir(root())
        .exits(0);

    // The workspace's versions, profile and target folder, so that little is compiled.
    fs::copy(root().join("Cargo.lock"), package.join("Cargo.lock")).unwrap();
    let printed = Command::new(env!("CARGO"))
        .args(["test", "--offline", "--color=never"])
        .args(["--config", "profile.dev.debug='line-tables-only'"])
        .args(["--config", "profile.dev.package.'*'.debug=false"])
        .env(
            "CARGO_TARGET_DIR",
            Path::new(FIXTURE).ancestors().nth(2).unwrap(),
        )
        .current_dir(&package)
        .exits(0);
    assert_has(&printed.stdout, &["1 passed; 0 failed"]);
    assert!(
        !printed
            .stderr
            .contains("(bin \"hello-mcp\" test) generated"),
        "{}",
        printed.stderr
    );
}

#[test]
#[cfg_attr(wine, ignore = "Wine has no Cargo")]
fn the_dependency_is_the_published_crate_or_a_repository() {
    let parent = tempdir().unwrap();
    let manifest = |name: &str| fs::read_to_string(parent.path().join(name).join("Cargo.toml"));

    let printed = toolwright("new plain").current_dir(&parent).exits(0);
    assert_has(&printed.stderr, &["warning", "not published", "--path"]);
    let version = toolwright("--version")
        .exits(0)
        .stdout
        .replace("toolwright ", "");
    let published = format!("[dependencies]\ntoolwright = {:?}", version.trim());
    assert_has(&manifest("plain").unwrap(), &[&published]);

    toolwright(r#"new cloned --git file:///a"b\c"#)
        .current_dir(&parent)
        .exits(0);
    assert_has(
        &manifest("cloned").unwrap(),
        &["toolwright = { version = ", r#"git = 'file:///a"b\c' }"#],
    );
}

#[test]
#[cfg_attr(wine, ignore = "Wine has no Cargo")]
fn a_refusal_names_its_cause_and_leaves_no_trace() {
    let parent = tempdir().unwrap();
    fs::create_dir(parent.path().join("taken")).unwrap();
    for (arguments, cause) in [
        ("new taken", "already exists"),
        ("new 1st", "1st"),
        ("new toolwright", "its dependency"),
        ("new fine --path nowhere", "no Cargo.toml"),
    ] {
        let printed = toolwright(arguments).current_dir(&parent).exits(2);
        assert_has(&printed.stderr, &[cause]);
    }
    assert_eq!(fs::read_dir(&parent).unwrap().count(), 1);
    assert_eq!(
        fs::read_dir(parent.path().join("taken")).unwrap().count(),
        0
    );
}
