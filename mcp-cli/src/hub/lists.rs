//! The merged lists. Tools come from the host's table; the others are asked for each time.

use std::time::Duration;

use serde_json::Value;
use tokio::task::JoinSet;
use toolwright_client::HostTool;
use toolwright_core::Ctx;
use toolwright_core::internal::relay::Relayed;
use toolwright_core::internal::{apps, lock, wire};

use super::log::say;
use super::servers::Servers;

/// How long one server may hold up a list before it is left out.
const LIST_WAIT: Duration = Duration::from_secs(10);
/// The bounds on what is remembered of one server's prompts, templates or skills.
const MAX_NAMES: usize = 4096;
const MAX_NAME_BYTES: usize = 256;

pub struct List {
    pub method: &'static str,
    pub key: &'static str,
    /// The capability that promises it, as a JSON pointer.
    pub capability: &'static str,
    /// Where the array of a page has URIs.
    uris: &'static [&'static [&'static str]],
    /// The member of an entry that stands for a family of URIs, and how those begin.
    family: Option<(&'static str, StartOf)>,
}

type StartOf = fn(&str) -> &str;

const SKILLS: List = List {
    method: "skills/list",
    key: "skills",
    capability: "/extensions/io.modelcontextprotocol~1skills",
    uris: &[&["*", "uri"], &["*", "resources", "*", "uri"]],
    family: Some(("uri", |uri| uri.trim_end_matches("SKILL.md"))),
};
const TEMPLATES: List = List {
    method: "resources/templates/list",
    key: "resourceTemplates",
    capability: "/resources",
    uris: &[&["*", "uriTemplate"]],
    family: Some(("uriTemplate", |uri| uri.split('{').next().unwrap_or(uri))),
};
const RESOURCES: List = List {
    method: "resources/list",
    key: "resources",
    capability: "/resources",
    uris: &[&["*", "uri"]],
    family: None,
};
pub const PROMPTS: List = List {
    method: "prompts/list",
    key: "prompts",
    capability: "/prompts",
    uris: &[],
    family: None,
};
const ALL: [&List; 4] = [&SKILLS, &TEMPLATES, &RESOURCES, &PROMPTS];

/// Each server that answered, with the array of each of its pages.
type Pages = Vec<(usize, Vec<String>)>;

impl List {
    pub fn of(method: &str) -> Option<&'static Self> {
        ALL.into_iter().find(|list| list.method == method)
    }

    pub async fn merged(&'static self, servers: &Servers) -> Relayed {
        let pages = self.rename(servers, self.fetch(servers).await);
        let insides = pages.iter().map(|array| array[1..array.len() - 1].trim());
        result(self.key, insides.filter(|inside| !inside.is_empty()))
    }

    /// Asks all servers at once. One that fails is left out, and does not hide the others.
    async fn fetch(&'static self, servers: &Servers) -> Pages {
        let mut asking = JoinSet::new();
        for (server, client) in servers.offering(self.capability) {
            asking.spawn(async move {
                let pages = tokio::time::timeout(LIST_WAIT, client.pages(self.method, self.key));
                let pages = match pages.await {
                    Ok(pages) => pages.map_err(|error| error.to_string()),
                    Err(_) => Err(format!("no answer within {} s", LIST_WAIT.as_secs())),
                };
                (server, pages)
            });
        }
        let mut answers = Pages::new();
        for (server, pages) in asking.join_all().await {
            match pages {
                Ok(pages) => answers.push((server, pages)),
                Err(cause) => {
                    let remark = format!("left out of `{}`: {cause}", self.method);
                    say(&servers.keys[server], &remark);
                }
            }
        }
        answers.sort_by_key(|(server, _)| *server);
        answers
    }

    /// The arrays, with their names and URIs as the host in front is to know them.
    fn rename(&self, servers: &Servers, answers: Pages) -> Vec<String> {
        if self.method == PROMPTS.method {
            return name_prompts(servers, answers);
        }
        let mut renamed = Vec::new();
        for (server, pages) in answers {
            if let Some((key, start_of)) = self.family {
                let mut uris = lock(&servers.uris);
                (strings(&pages, key).iter())
                    .for_each(|uri| uris.add_family(server, start_of(uri)));
            }
            let outward = |page| servers.outward(server, page, self.uris);
            renamed.extend(pages.into_iter().map(outward));
        }
        renamed
    }
}

/// Learns who has which URIs and prompts, in an order that does not depend on who answers first.
pub async fn survey(servers: &Servers) {
    if servers.is_lone {
        return;
    }
    let [a, b, c, d] = ALL.map(|list| list.fetch(servers));
    let answers: [Pages; 4] = tokio::join!(a, b, c, d).into();
    for (list, answers) in ALL.into_iter().zip(answers) {
        list.rename(servers, answers);
    }
    (servers.host.tools().iter()).for_each(|tool| drop(listing(servers, tool)));
}

/// The first of the strings under `key` in the entries.
fn strings(pages: &[String], key: &str) -> Vec<String> {
    let mut found = Vec::new();
    for page in pages {
        wire::for_each_at(page, &["*", key], &mut |value| {
            let text = wire::string(value).filter(|_| found.len() < MAX_NAMES);
            found.extend(text.map(String::from));
        });
    }
    found
}

fn name_prompts(servers: &Servers, answers: Pages) -> Vec<String> {
    let own_names = |(server, pages): &(usize, Vec<String>)| (*server, strings(pages, "name"));
    let own_names: Vec<_> = answers.iter().map(own_names).collect();
    let lists = own_names.iter().map(|(server, names)| {
        let names = names.iter().filter(|name| name.len() <= MAX_NAME_BYTES);
        (*server, names.map(String::as_str).collect())
    });
    let prompts = &mut *lock(&servers.prompts);
    prompts.names.publish(&lists.collect::<Vec<_>>());

    let mut renamed = Vec::new();
    for (server, pages) in answers {
        prompts.routes.retain(|_, (owner, _)| *owner != server);
        renamed.extend(pages.into_iter().map(|page| {
            wire::replace_strings(page, &["*", "name"], &mut |own| {
                let name = prompts.names.of(server, own)?;
                prompts.routes.insert(name.into(), (server, own.into()));
                (name != own).then(|| name.into())
            })
        }));
    }
    renamed
}

pub fn tools(servers: &Servers, ctx: &Ctx) -> Relayed {
    let (tools, has_apps) = (servers.host.tools(), apps::has_apps(ctx));
    // The servers were told that the hub shows apps. A host that does not would give these to its model.
    let shown = (tools.iter()).filter(|tool| has_apps || !apps::is_app_only(tool.info().as_json()));
    let listings: Vec<_> = shown.filter_map(|tool| listing(servers, tool)).collect();
    result("tools", listings.iter().map(String::as_str))
}

/// The tool as its server wrote it, but for what would cost a strict host the whole list.
fn listing(servers: &Servers, tool: &HostTool) -> Option<String> {
    if tool.info().input_schema()["type"] != "object" {
        let rule = r#"its `inputSchema` needs `"type": "object"`"#;
        say(
            tool.server(),
            &format!("left out: tool `{}`: {rule}", tool.own_name()),
        );
        return None;
    }
    let mut rename = |_: &str| (tool.name() != tool.own_name()).then(|| tool.name().into());
    let mut json = wire::replace_strings(tool.as_written().into(), &["name"], &mut rename);
    if (tool.info().description()).is_none_or(|text| text.trim().is_empty()) {
        let text = Value::from(format!("{} of {}", tool.own_name(), tool.server()));
        json = wire::with_member(&json, "description", Some(&text.to_string()));
    }
    let links: [&[&str]; 2] = [
        &["_meta", "ui", "resourceUri"],
        &["_meta", apps::LEGACY_LINK],
    ];
    Some(servers.outward(tool.place(), json, &links))
}

fn result<'a>(key: &str, items: impl Iterator<Item = &'a str>) -> Relayed {
    let items = items.collect::<Vec<_>>().join(",");
    Relayed::own(format!(r#"{{"{key}":[{items}]}}"#))
}
