//! Whose server it is and where it is published, with a placeholder for all that is not stated.

use toolwright_core::internal::clip;
use url::Url;

use crate::cargo::Project;

/// The registry's bounds, in characters.
const LONGEST_TEXT: usize = 100;
const LONGEST_NAME: usize = 200;

pub struct Origin {
    pub registry_name: String,
    /// Short enough for the registry.
    pub summary: String,
    pub title: Option<String>,
    pub author: String,
    pub repository: Option<Repository>,
    /// What Cargo.toml lacks, a phrase for each field.
    pub missing: Vec<String>,
}

/// A project on one of the two sites from which the registry takes bundles.
pub struct Repository {
    pub url: String,
    /// `github` or `gitlab`.
    pub source: &'static str,
    owner: String,
}

impl Origin {
    pub fn of(project: &Project) -> Self {
        let (package, metadata) = (&project.package, &project.metadata);
        let mut missing = Vec::new();
        let mut lacks = |field: &str| missing.push(field.to_owned());

        let repository = package.repository.as_deref().and_then(Repository::parse);
        if repository.is_none() {
            lacks(
                "package.repository, on github.com or gitlab.com, whose release is to hold the bundle",
            );
        }

        let on_github = repository.as_ref().filter(|it| it.source == "github");
        let derived = on_github.map(|it| format!("io.github.{}/{}", it.owner, project.bin));
        let registry_name = metadata.registry_name.clone().or(derived);
        let registry_name = registry_name.filter(|name| is_registry_name(name));
        if registry_name.is_none() {
            lacks(
                "package.metadata.toolwright.registry-name, of the form com.example/hello; a repository on github.com implies one",
            );
        }

        let words = package
            .description
            .iter()
            .flat_map(|it| it.split_whitespace());
        let mut summary = Vec::from_iter(words).join(" ");
        if !fits(&summary) {
            lacks("package.description, of 1 to 100 characters");
            summary = match summary.is_empty() {
                true => "An MCP server".into(),
                false => clip(&summary, LONGEST_TEXT / 2).into(),
            };
        }

        let title = metadata.title.clone().filter(|title| fits(title));
        if title != metadata.title {
            lacks("package.metadata.toolwright.title, of 1 to 100 characters");
        }

        let named = package.authors.first().and_then(|it| it.split('<').next());
        let named = named.map(str::trim).filter(|name| !name.is_empty());
        let author = named.or(repository.as_ref().map(|it| &*it.owner));
        if author.is_none() {
            lacks("package.authors, whose first the bundle shows; a repository implies its owner");
        }

        Self {
            registry_name: registry_name.unwrap_or_else(|| "com.example/server".into()),
            author: author.unwrap_or("Unknown").into(),
            summary,
            title,
            repository,
            missing,
        }
    }

    /// Where a file of the release `vVERSION` will be.
    pub fn download(&self, version: &str, file: &str) -> String {
        match &self.repository {
            Some(Repository {
                url,
                source: "github",
                ..
            }) => {
                format!("{url}/releases/download/v{version}/{file}")
            }
            Some(Repository { url, .. }) => format!("{url}/-/releases/v{version}/downloads/{file}"),
            None => format!("https://example.com/{file}"),
        }
    }
}

impl Repository {
    /// Takes the address of a folder in the repository too.
    fn parse(address: &str) -> Option<Self> {
        let url = Url::parse(address).ok()?;
        let (source, depth) = match url.host_str()?.trim_start_matches("www.") {
            "github.com" => ("github", 2),
            "gitlab.com" => ("gitlab", usize::MAX),
            _ => return None,
        };
        let segments = url.path_segments()?.take(depth);
        let path = Vec::from_iter(segments.take_while(|it| !["", "-"].contains(it))).join("/");
        Some(Self {
            url: format!("https://{source}.com/{}", path.trim_end_matches(".git")),
            source,
            owner: path.split_once('/')?.0.into(),
        })
    }
}

fn fits(text: &str) -> bool {
    (1..=LONGEST_TEXT).contains(&text.chars().count())
}

fn is_registry_name(name: &str) -> bool {
    let is_of = |part: &str, signs: &str| {
        !part.is_empty()
            && (part.chars()).all(|it| it.is_ascii_alphanumeric() || signs.contains(it))
    };
    let parts = name.split_once('/').filter(|_| name.len() <= LONGEST_NAME);
    parts.is_some_and(|(namespace, own)| is_of(namespace, ".-") && is_of(own, "._-"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_is_found_in_each_way_of_writing_it() {
        for (written, expected) in [
            ("https://github.com/a/b.git", Some("https://github.com/a/b")),
            (
                "https://www.github.com/a/b/tree/main/c",
                Some("https://github.com/a/b"),
            ),
            (
                "https://gitlab.com/a/b/c/",
                Some("https://gitlab.com/a/b/c"),
            ),
            (
                "https://gitlab.com/a/b/-/tree/main",
                Some("https://gitlab.com/a/b"),
            ),
            ("https://github.com/a", None),
            ("https://git.example.com/a/b", None),
            ("a/b", None),
        ] {
            let url = Repository::parse(written).map(|it| it.url);
            assert_eq!(url.as_deref(), expected, "{written}");
        }
    }
}
