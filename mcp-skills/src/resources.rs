//! A skill's files as resources, whose listings hold all that the extension says of them.

use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use toolwright_core::{NoArguments, Resource, ResourceContents};

use crate::files::{Files, MAIN};
use crate::frontmatter::Frontmatter;

pub(crate) const SCHEME: &str = "skill://";
/// In the `_meta` of each file.
pub(crate) const DIGEST: &str = "io.modelcontextprotocol.skills/digest";
/// In the `_meta` of a skill's own `SKILL.md`.
pub(crate) const FRONTMATTER: &str = "io.modelcontextprotocol.skills/frontmatter";

const ESCAPED: &AsciiSet = &(NON_ALPHANUMERIC.remove(b'/'))
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub(crate) fn of(frontmatter: &Frontmatter, files: &Files) -> impl Iterator<Item = Resource> {
    let skill = &frontmatter.name;
    let uri = move |path: &str| format!("{SCHEME}{skill}/{}", utf8_percent_encode(path, ESCAPED));
    files.iter().map(move |(path, bytes)| {
        let builder = match path.as_str() {
            MAIN => Resource::builder(uri(MAIN), skill).description(&frontmatter.description),
            _ => Resource::builder(uri(path), path.rsplit('/').next().unwrap_or(path)),
        };
        let (at, contents) = (uri(path), Arc::clone(bytes));
        let resource = (builder.mime_type(mime_type(path, bytes)))
            .size(bytes.len() as u64)
            .handler(move |_, _: NoArguments| std::future::ready(Ok(read(&at, &contents))))
            .meta(DIGEST, digest(bytes));
        match path.as_str() {
            MAIN => resource.meta(FRONTMATTER, frontmatter.fields.clone()),
            _ => resource.part_of(uri(MAIN)),
        }
    })
}

fn read(uri: &str, bytes: &[u8]) -> ResourceContents {
    match as_text(bytes) {
        Some(text) => ResourceContents::text(uri, text),
        None => ResourceContents::blob(uri, bytes),
    }
}

fn as_text(bytes: &[u8]) -> Option<&str> {
    (str::from_utf8(bytes).ok()).filter(|text| !text.contains('\0'))
}

fn mime_type(path: &str, bytes: &[u8]) -> &'static str {
    match (mime_guess::from_path(path).first_raw(), as_text(bytes)) {
        // By its name, TypeScript is a video.
        (Some(guess), Some(_)) if guess.starts_with("video/") => "text/plain",
        (Some(guess), _) => guess,
        (None, Some(_)) => "text/plain",
        (None, None) => "application/octet-stream",
    }
}

fn digest(bytes: &[u8]) -> String {
    let hex = hmac_sha256::Hash::hash(bytes).map(|byte| format!("{byte:02x}"));
    format!("sha256:{}", hex.concat())
}
