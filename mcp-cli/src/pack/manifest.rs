//! A bundle's `manifest.json`, in version 0.3 of the MCPB format.

use serde_json::{Value, json};
use toolwright_client::Client;
use url::Url;

use super::bundle::Platform;
use super::origin::Origin;
use crate::cargo::Project;
use crate::failure::Outcome;
use crate::metadata::Setting;

/// What the server itself lists.
pub struct Offer {
    tools: Vec<Value>,
    has_prompts: bool,
}

impl Offer {
    pub async fn of(client: &Client) -> Outcome<Self> {
        let tools = client.tools().await?;
        let tools = tools
            .iter()
            .map(|tool| stated(json!({"name": tool.name(), "description": tool.description()})));
        Ok(Self {
            tools: tools.collect(),
            has_prompts: client.prompts().await.is_ok_and(|all| !all.is_empty()),
        })
    }
}

pub fn describe(project: &Project, origin: &Origin, offer: &Offer, platform: Platform) -> Value {
    let (package, settings) = (&project.package, &project.metadata.settings);
    let program = platform.entry_point(project);
    let variables = (settings.keys()).map(|name| (name, format!("${{user_config.{name}}}")));
    let fields = (settings.iter()).map(|(name, setting)| (name, field(name, setting)));
    stated(json!({
        "manifest_version": "0.3",
        "name": project.bin,
        "display_name": project.metadata.title,
        "version": package.version,
        "description": package.description.as_deref().map_or(&*origin.summary, str::trim),
        "author": {"name": origin.author},
        "repository": link(&package.repository).map(|url| json!({"type": "git", "url": url})),
        "homepage": link(&package.homepage),
        "documentation": link(&package.documentation),
        "license": package.license,
        "keywords": package.keywords,
        "server": {
            "type": "binary",
            "entry_point": program,
            "mcp_config": {
                "command": format!("${{__dirname}}/{program}"),
                "args": project.metadata.args,
                "env": Value::from_iter(variables),
            },
        },
        "user_config": Value::from_iter(fields),
        "tools": offer.tools,
        // A listed prompt must state its text, which only the running server has.
        "prompts_generated": offer.has_prompts,
        "compatibility": {"platforms": [platform.name()]},
    }))
}

fn field(name: &str, setting: &Setting) -> Value {
    // Without a default, a host passes the text `${user_config.NAME}` for a field left empty.
    let empty = (!setting.is_required()).then(|| json!(""));
    stated(json!({
        "type": setting.kind(),
        "title": setting.title.as_deref().unwrap_or(name),
        "description": setting.description,
        "required": setting.is_required(),
        "sensitive": setting.secret,
        "default": setting.default.clone().or(empty),
    }))
}

/// Cargo takes any text for an address, and both formats take only a URL.
pub fn link(address: &Option<String>) -> Option<String> {
    Url::parse(address.as_ref()?).ok().map(String::from)
}

/// The object without its nulls.
pub fn stated(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}
