//! The methods of the skills extension.

use std::collections::BTreeMap;
use std::future::ready;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use toolwright_core::internal::clip;
use toolwright_core::{Ctx, Error, NoArguments, ProtocolExtension, Result};

use crate::files::MAIN;
use crate::resources::{DIGEST, FRONTMATTER, SCHEME};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Target {
    uri: String,
}

/// Always a clone of the same one, which every skill of a server may therefore add.
pub(crate) fn extension() -> ProtocolExtension {
    static EXTENSION: LazyLock<ProtocolExtension> = LazyLock::new(|| {
        ProtocolExtension::new("io.modelcontextprotocol/skills")
            .settings(json!({"directoryRead": true}))
            .always_visible()
            .list("skills/list", "skills", |ctx, _: NoArguments| {
                ready(Ok(entries(&ctx, SCHEME)))
            })
            .method("skills/get", |ctx, Target { uri }| ready(get(&ctx, &uri)))
            .list(
                "resources/directory/read",
                "resources",
                |ctx, Target { uri }| ready(children(&ctx, &uri)),
            )
    });
    EXTENSION.clone()
}

fn get(ctx: &Ctx, uri: &str) -> Result<Value> {
    let root = uri.strip_suffix(MAIN).unwrap_or(uri);
    let found = entries(ctx, root).into_iter().find(|it| it["uri"] == uri);
    let skill = found.ok_or_else(|| unknown("skill", uri))?;
    Ok(json!({"skill": skill, "ttlMs": 0, "cacheScope": "private"}))
}

/// The skills under `prefix` that the caller may see.
fn entries(ctx: &Ctx, prefix: &str) -> Vec<Value> {
    let files = files(ctx, prefix);
    let by_uri: BTreeMap<_, _> = files.iter().map(|file| (uri_of(file), file)).collect();
    let entry = |main: &Value| {
        let frontmatter = main["_meta"].get(FRONTMATTER)?;
        let root = uri_of(main).strip_suffix(MAIN)?;
        let within = (by_uri.range(root..)).take_while(|(uri, _)| uri.starts_with(root));
        let manifest = within.map(
            |(uri, file)| json!({"uri": uri, "digest": file["_meta"][DIGEST], "size": file["size"]}),
        );
        let manifest: Vec<_> = manifest.collect();
        Some(json!({"uri": main["uri"], "frontmatter": frontmatter, "resources": manifest}))
    };
    files.iter().filter_map(entry).collect()
}

fn children(ctx: &Ctx, uri: &str) -> Result<Vec<Value>> {
    let inside = format!("{uri}/");
    let mut children = BTreeMap::new();
    for file in files(ctx, &inside) {
        let path = uri_of(&file)[inside.len()..].to_owned();
        match path.split_once('/') {
            None => children.insert(path, file),
            Some((folder, _)) => {
                let name = percent_decode_str(folder).decode_utf8_lossy();
                let uri = format!("{inside}{folder}");
                let listing = json!({"uri": uri, "name": name, "mimeType": "inode/directory"});
                children.insert(folder.to_owned(), listing)
            }
        };
    }
    // A part of the scheme is a prefix of every file, and no folder.
    if children.is_empty() || !uri.starts_with(SCHEME) {
        return Err(unknown("directory", uri));
    }
    Ok(children.into_values().collect())
}

/// The listings of the files of skills that are under `prefix`, and that the caller may see.
fn files(ctx: &Ctx, prefix: &str) -> Vec<Value> {
    let mut listings = ctx.resources().visible_to(ctx, prefix);
    listings.retain(|listing| listing["_meta"][DIGEST].is_string());
    listings
}

fn uri_of(listing: &Value) -> &str {
    listing["uri"].as_str().unwrap_or_default()
}

fn unknown(kind: &str, uri: &str) -> Error {
    Error::tool(format!("No {kind} is served at {:?}", clip(uri, 200)))
}
