//! `server.json`, the server's entry in the MCP registry.

use std::fs;

use serde_json::{Value, json};

use super::manifest::{link, stated};
use super::origin::Origin;
use crate::cargo::{Package, Project};
use crate::metadata::{Kind, Setting};

const SCHEMA: &str = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json";

/// Takes each bundle's file name and bytes.
pub fn entry(project: &Project, origin: &Origin, bundles: &[(String, Vec<u8>)]) -> Value {
    let (package, metadata) = (&project.package, &project.metadata);
    let variables = Value::from_iter(metadata.settings.iter().map(variable));
    let mut packages = Vec::from_iter(bundles.iter().map(|(file, bytes)| {
        let digest = hmac_sha256::Hash::hash(bytes).map(|byte| format!("{byte:02x}"));
        json!({
            "registryType": "mcpb",
            "identifier": origin.download(&package.version, file),
            "fileSha256": digest.concat(),
            "transport": {"type": "stdio"},
            "environmentVariables": variables,
        })
    }));
    if claims_on_crates_io(package, &origin.registry_name) {
        let argument = |value| json!({"type": "positional", "value": value});
        packages.push(json!({
            "registryType": "cargo",
            "identifier": package.name,
            "version": package.version,
            "transport": {"type": "stdio"},
            "packageArguments": Value::from_iter(metadata.args.iter().map(argument)),
            "environmentVariables": variables,
        }));
    }
    let repository = origin.repository.as_ref();
    stated(json!({
        "$schema": SCHEMA,
        "name": origin.registry_name,
        "title": origin.title,
        "description": origin.summary,
        "version": package.version,
        "repository": repository.map(|it| json!({"url": it.url, "source": it.source})),
        "websiteUrl": link(&package.homepage),
        "packages": packages,
    }))
}

fn variable((name, setting): (&String, &Setting)) -> Value {
    stated(json!({
        "name": name,
        "description": setting.description,
        "format": match setting.kind() {
            Kind::File | Kind::Directory => json!("filepath"),
            plain => json!(plain),
        },
        "isRequired": setting.is_required(),
        "isSecret": setting.secret,
        "default": setting.default_text(),
    }))
}

/// The registry takes a crate only if its README names the entry.
fn claims_on_crates_io(package: &Package, name: &str) -> bool {
    let readme = package.readme.as_ref().map(|it| package.folder().join(it));
    let text = readme.and_then(|file| fs::read_to_string(file).ok());
    let is_claim = |line: &str| {
        let rest = line.split_once("mcp-name: ").map(|(_, rest)| rest);
        !line.contains("<!--") && rest.and_then(|it| it.split([' ', '`']).next()) == Some(name)
    };
    (package.publish.as_ref()).is_none_or(|registries| registries.contains(&"crates-io".into()))
        && text.is_some_and(|text| text.lines().any(is_claim))
}
