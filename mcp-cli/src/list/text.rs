//! A listing, as a person reads it.

use serde_json::Value;
use toolwright_core::internal::printable;

use crate::schema::{Shape, array};
use crate::terminal::indented;

pub fn describe(listing: &Value) -> String {
    let mut text = String::new();
    if let Some(server) = listing.get("server") {
        text += &format!(
            "{}\n{}",
            title(server),
            paragraph(0, &server["instructions"])
        );
    }
    for server in array(&listing["servers"]) {
        text += &format!("{}: {}\n", word(&server["key"]), title(server));
    }
    if array(&listing["tools"]).is_empty() {
        text += "\nNo tools.\n";
    }
    let mut section = |title: &str, key: &str, describe: fn(&Value) -> String| {
        let entries: String = array(&listing[key]).iter().map(describe).collect();
        if !entries.is_empty() {
            text += &format!("\n{title}:\n{entries}");
        }
    };
    section("Tools", "tools", tool);
    section("Resources", "resources", resource);
    section("Resource templates", "resourceTemplates", resource);
    section("Prompts", "prompts", prompt);
    text
}

fn title(server: &Value) -> String {
    let [name, version, revision] = ["name", "version", "revision"].map(|key| word(&server[key]));
    match server["error"] {
        Value::Null => {
            let named = format!("{name} {version}");
            format!("{} (revision {revision})", named.trim_end())
        }
        _ => "down".into(),
    }
}

fn tool(tool: &Value) -> String {
    let mut diagnostics = Vec::from_iter(
        tool["server"]
            .as_str()
            .map(|key| format!("from {}", printable(key))),
    );
    if tool["annotations"]["readOnlyHint"] == true {
        diagnostics.push("read-only".into());
    }
    let mut text = heading(&tool["name"], &diagnostics.join(", "), tool);
    let input = Shape::of(&tool["inputSchema"]);
    let required = input.required();
    for name in input.names() {
        let shape = input.property(name);
        let mut facts = shape.summary();
        if let Some(default) = shape.keyword("default") {
            facts += &format!(", default {default}");
        } else if !required.contains(name) {
            facts += ", optional";
        }
        text += &argument(
            name,
            &facts,
            shape.keyword("description").unwrap_or(&Value::Null),
        );
    }
    text
}

fn resource(resource: &Value) -> String {
    let uri = resource.get("uri").unwrap_or(&resource["uriTemplate"]);
    heading(uri, &word(&resource["mimeType"]), resource)
}

fn prompt(prompt: &Value) -> String {
    let mut text = heading(&prompt["name"], "", prompt);
    for one in array(&prompt["arguments"]) {
        let facts = if one["required"] == true {
            "string"
        } else {
            "string, optional"
        };
        text += &argument(
            one["name"].as_str().unwrap_or_default(),
            facts,
            &one["description"],
        );
    }
    text
}

fn heading(name: &Value, remark: &str, entry: &Value) -> String {
    let (name, about) = (word(name), paragraph(4, &entry["description"]));
    match remark {
        "" => format!("  {name}\n{about}"),
        remark => format!("  {name} ({remark})\n{about}"),
    }
}

fn argument(name: &str, facts: &str, description: &Value) -> String {
    format!(
        "    - {}: {facts}\n{}",
        printable(name),
        paragraph(8, description)
    )
}

/// A string that must stay on its line.
fn word(text: &Value) -> String {
    printable(text.as_str().unwrap_or_default())
}

fn paragraph(spaces: usize, text: &Value) -> String {
    indented(spaces, text.as_str().unwrap_or_default())
}
