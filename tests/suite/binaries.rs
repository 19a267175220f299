//! The binaries of other packages, which Cargo does not build for a test.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// The repository's root.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Builds the workspace's binary with this name, once.
pub fn binary(name: &'static str) -> PathBuf {
    static BUILT: Mutex<BTreeMap<&str, PathBuf>> = Mutex::new(BTreeMap::new());

    // Wine has no Cargo, so `.ci/wine` builds them beforehand.
    if cfg!(wine) {
        return Path::new(env!("CARGO_BIN_EXE_fixture")).with_file_name(format!("{name}.exe"));
    }
    let build = || {
        // These flags give every dependency the features that it has under
        // `cargo test --workspace`, so that none is compiled again.
        let build = escargot::CargoBuild::new().args(["--workspace", "--examples"]);
        let built = build
            .manifest_path(root().join("Cargo.toml"))
            .bin(name)
            .run();
        built.unwrap().path().to_owned()
    };
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    built.entry(name).or_insert_with(build).clone()
}
