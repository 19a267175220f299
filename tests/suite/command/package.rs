//! A package for the fixture's pretend Cargo to build.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;

pub struct Package(TempDir);

impl Package {
    pub fn new(manifest: Value, source: &str) -> Self {
        let package = Self(
            tempfile::Builder::new()
                .prefix("我的 server")
                .tempdir()
                .unwrap(),
        );
        package.save("Cargo.toml", &manifest.to_string());
        package.save("src/main.rs", source);
        package
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder().join(file)
    }

    /// As an editor does, by replacing the file.
    pub fn save(&self, file: &str, text: &str) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(".draft"), text).unwrap();
        fs::rename(self.path(".draft"), self.path(file)).unwrap();
    }
}
