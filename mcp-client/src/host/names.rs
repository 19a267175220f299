//! The names of the merged table.

use std::collections::{HashMap, HashSet};

use crate::error::excerpt;

/// The longest name that the specification recommends, in characters.
const MAX_NAME: usize = 128;
/// The longest that the providers of models all take.
const MAX_PORTABLE_NAME: usize = 64;
/// The most of a server's key that goes into a name.
const MAX_PREFIX: usize = 48;
/// How many names of tools that a server no longer offers are kept for their return.
const MAX_RETIRED: usize = 4096;

/// Gives each tool one name, for good. A server is known by its place in the configuration.
pub struct Names {
    servers: Vec<Part>,
    taken: HashSet<String>,
    always_prefix: bool,
}

struct Part {
    prefix: String,
    /// From the server's own name for a tool to the merged one.
    merged: HashMap<String, String>,
}

impl Names {
    pub(super) fn new<'a>(keys: impl IntoIterator<Item = &'a str>, always_prefix: bool) -> Self {
        let part = |(server, key)| Part {
            prefix: prefix(server, key),
            merged: HashMap::new(),
        };
        Self {
            servers: keys.into_iter().enumerate().map(part).collect(),
            taken: HashSet::new(),
            always_prefix,
        }
    }

    /// The same servers and rules, with no name given yet.
    pub(super) fn fresh(&self) -> Self {
        let prefixes = self.servers.iter().map(|part| part.prefix.as_str());
        Self::new(prefixes, self.always_prefix)
    }

    /// What goes before a server's names.
    pub fn prefix(&self, server: usize) -> &str {
        &self.servers[server].prefix
    }

    /// Whether it goes before all of them.
    pub fn always_prefixes(&self) -> bool {
        self.always_prefix
    }

    /// Names whatever is new in these lists. Servers that come together are treated alike.
    ///
    /// Gives a warning, with its server, for each name that its prefix has made too long.
    pub fn publish(&mut self, lists: &[(usize, Vec<&str>)]) -> Vec<(usize, String)> {
        let mut newcomers = Vec::new();
        for (server, tools) in lists {
            let mut offered = HashSet::new();
            let is_new = |tool: &str| !self.servers[*server].merged.contains_key(tool);
            let fresh = tools
                .iter()
                .filter(|tool| offered.insert(**tool) && is_new(tool));
            newcomers.extend(fresh.map(|tool| (*server, *tool)));
            self.forget_excess(*server, &offered);
        }
        newcomers.sort_unstable();
        let mut offers = HashMap::<&str, usize>::new();
        for (_, tool) in &newcomers {
            *offers.entry(tool).or_default() += 1;
        }

        let (plain, prefixed): (Vec<_>, Vec<_>) = newcomers
            .into_iter()
            .partition(|(_, tool)| !self.always_prefix && offers[tool] == 1 && self.is_free(tool));
        // Plain names first, so that one which only looks prefixed stays as it is.
        for (server, tool) in plain {
            self.assign(server, tool, tool.to_owned());
        }
        let mut warnings = Vec::new();
        for (server, tool) in prefixed {
            let name = self.prefixed(server, tool);
            warnings.extend(length_warning(tool, &name).map(|warning| (server, warning)));
            self.assign(server, tool, name);
        }
        warnings
    }

    /// The merged name of a tool that has been published.
    pub fn of(&self, server: usize, tool: &str) -> Option<&str> {
        self.servers[server].merged.get(tool).map(String::as_str)
    }

    fn is_free(&self, tool: &str) -> bool {
        let offers_it = |part: &Part| part.merged.contains_key(tool);
        !self.taken.contains(tool) && !self.servers.iter().any(offers_it)
    }

    fn prefixed(&self, server: usize, tool: &str) -> String {
        let whole = format!("{}__{tool}", self.servers[server].prefix);
        let ending_in = |suffix: &str| {
            let stem = whole.chars().take(MAX_NAME - suffix.len());
            stem.chain(suffix.chars()).collect::<String>()
        };
        let (mut name, mut uses) = (ending_in(""), 1_usize);
        while self.taken.contains(&name) {
            uses += 1;
            name = ending_in(&format!("_{uses}"));
        }
        name
    }

    fn assign(&mut self, server: usize, tool: &str, name: String) {
        self.taken.insert(name.clone());
        self.servers[server].merged.insert(tool.to_owned(), name);
    }

    fn forget_excess(&mut self, server: usize, offered: &HashSet<&str>) {
        let merged = &mut self.servers[server].merged;
        let is_retired = |tool: &String| !offered.contains(tool.as_str());
        if merged.keys().filter(|tool| is_retired(tool)).count() > MAX_RETIRED {
            for (_, name) in merged.extract_if(|tool, _| is_retired(tool)) {
                self.taken.remove(&name);
            }
        }
    }
}

fn length_warning(own_name: &str, name: &str) -> Option<String> {
    let [own_length, length] = [own_name, name].map(|name| name.chars().count());
    let remedy = match MAX_PORTABLE_NAME.checked_sub(own_length + "__".len()) {
        Some(room @ 1..) => {
            format!("give this server's entry a `\"prefix\"` of at most {room} characters")
        }
        _ => "no prefix is short enough, so rename the tool".into(),
    };
    (own_length <= MAX_PORTABLE_NAME && length > MAX_PORTABLE_NAME).then(|| {
        format!(
            "the name `{}` has {length} characters, and some models refuse every tool if one has \
             over {MAX_PORTABLE_NAME}: {remedy}",
            excerpt(name)
        )
    })
}

/// A key is any text, but models take only ASCII letters, digits, `_` and `-` in a name.
fn prefix(server: usize, key: &str) -> String {
    let is_legal = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    let words: Vec<_> = key
        .split(|letter| !is_legal(letter))
        .filter(|word| !word.is_empty())
        .collect();
    match words.is_empty() {
        true => format!("server{}", server + 1),
        false => words.join("_").chars().take(MAX_PREFIX).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn publish(names: &mut Names, lists: &[(usize, &[&str])]) -> Vec<String> {
        let lists: Vec<_> = lists
            .iter()
            .map(|(server, tools)| (*server, tools.to_vec()))
            .collect();
        names.publish(&lists);
        let mut merged = Vec::new();
        for (server, tools) in lists {
            let name = |tool| names.of(server, tool).unwrap().to_owned();
            merged.extend(tools.into_iter().map(name));
        }
        merged
    }

    fn three() -> Names {
        Names::new(["weather", "poi", "note"], false)
    }

    #[test]
    fn only_shared_names_get_a_prefix() {
        let lists: [(_, &[_]); _] = [
            (0, &["search", "forecast"]),
            (1, &["search"]),
            (2, &["note.add"]),
        ];
        assert_eq!(
            publish(&mut three(), &lists),
            ["weather__search", "forecast", "poi__search", "note.add"]
        );
    }

    #[test]
    fn a_late_collider_alone_gets_the_prefix() {
        let mut names = three();
        assert_eq!(publish(&mut names, &[(1, &["search"])]), ["search"]);
        assert_eq!(
            publish(&mut names, &[(0, &["search"])]),
            ["weather__search"]
        );
        assert_eq!(publish(&mut names, &[(1, &["search"])]), ["search"]);
    }

    #[test]
    fn a_third_offer_does_not_win_the_plain_name() {
        let mut names = three();
        publish(&mut names, &[(0, &["search"]), (1, &["search"])]);
        assert_eq!(publish(&mut names, &[(2, &["search"])]), ["note__search"]);
    }

    #[test]
    fn a_withdrawn_name_is_kept_for_its_tool() {
        let mut names = three();
        publish(&mut names, &[(0, &["search"])]);
        publish(&mut names, &[(0, &[])]);
        assert_eq!(publish(&mut names, &[(1, &["search"])]), ["poi__search"]);
        assert_eq!(publish(&mut names, &[(0, &["search"])]), ["search"]);
    }

    #[test]
    fn a_name_that_looks_prefixed_stays_unique() {
        let mut names = three();
        let lists: [(_, &[_]); _] = [(0, &["a"]), (1, &["a"]), (2, &["poi__a"])];
        assert_eq!(
            publish(&mut names, &lists),
            ["weather__a", "poi__a_2", "poi__a"]
        );
        assert_eq!(
            publish(&mut names, &[(2, &["weather__a"])]),
            ["note__weather__a"]
        );
    }

    #[test]
    fn the_order_of_arrival_does_not_matter() {
        let names = || Names::new(["my db", "my.db"], false);
        assert_eq!(
            publish(&mut names(), &[(0, &["q"]), (1, &["q"])]),
            ["my_db__q", "my_db__q_2"]
        );
        assert_eq!(
            publish(&mut names(), &[(1, &["q"]), (0, &["q"])]),
            ["my_db__q_2", "my_db__q"]
        );
    }

    #[test]
    fn a_tool_listed_twice_does_not_collide_with_itself() {
        assert_eq!(publish(&mut three(), &[(0, &["a", "a"])]), ["a", "a"]);
    }

    #[test]
    fn prefixed_names_are_legal_whatever_the_key() {
        let mut names = Names::new(["github.com/acme/db", "天气", "long"], true);
        assert_eq!(
            publish(&mut names, &[(0, &["q"]), (1, &["r"])]),
            ["github_com_acme_db__q", "server2__r"]
        );
        let long = ["1", "2"].map(|end| "x".repeat(127) + end);
        let merged = publish(&mut names, &[(2, &[&long[0], &long[1]])]);
        assert_eq!([merged[0].len(), merged[1].len()], [MAX_NAME; 2]);
        assert_ne!(merged[0], merged[1]);
    }

    #[test]
    fn a_server_cannot_grow_the_table_by_renaming() {
        let mut names = three();
        for round in 0..20 {
            let fresh: Vec<_> = (0..1000).map(|tool| format!("t{round}_{tool}")).collect();
            let mut tools: Vec<_> = fresh.iter().map(String::as_str).collect();
            tools.push("kept");
            names.publish(&[(0, tools)]);
            assert!(names.taken.len() <= MAX_RETIRED + 1001);
        }
        assert_eq!(names.of(0, "kept"), Some("kept"));
    }
}
