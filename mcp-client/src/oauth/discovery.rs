//! Finding a server's issuer (RFC 9728), and that one's endpoints (RFC 8414, OpenID Connect).

use reqwest::Url;
use serde_json::Value;

use super::Fallible;
use super::web::{address, first_document, origin};
use crate::challenge::Challenge;
use crate::error::excerpt;

/// What a server says of signing in to it.
pub(super) struct Resource {
    /// What tokens are asked for, as the server spells it.
    pub(super) id: String,
    pub(super) issuers: Vec<String>,
    pub(super) scopes: Vec<String>,
}

pub(super) struct Issuer {
    pub(super) id: String,
    /// Where its metadata was asked for.
    url: Url,
    metadata: Value,
}

impl Resource {
    /// `None` if the server has no metadata, and its challenge names none.
    pub(super) async fn find(server: &Url, challenge: &Challenge) -> Fallible<Option<Self>> {
        const NAME: &str = "/.well-known/oauth-protected-resource";
        let mut places = match &challenge.resource_metadata {
            Some(link) => vec![address(
                link,
                "the challenge's `resource_metadata`",
                server,
            )?],
            None => {
                let (mut own, mut root) = (server.clone(), server.clone());
                own.set_path(&format!("{NAME}{}", server.path().trim_end_matches('/')));
                root.set_path(NAME);
                root.set_query(None);
                vec![own, root]
            }
        };
        places.dedup();
        let Some(metadata) = first_document(places, "resource").await? else {
            return match challenge.resource_metadata {
                Some(_) => Err("the challenge's `resource_metadata` leads to no metadata".into()),
                None => Ok(None),
            };
        };
        let id = metadata["resource"].as_str().unwrap_or_default();
        // Or a server could have a token made for another, and use it there.
        if !Url::parse(id).is_ok_and(|resource| covers(&resource, server)) {
            let id = excerpt(id);
            return Err(format!(
                "the server's metadata is for the resource {id}, which is not its URL"
            ));
        }
        let issuers = strings(&metadata["authorization_servers"]);
        if issuers.is_empty() {
            return Err("the server's metadata names no `authorization_servers`".into());
        }
        let (id, scopes) = (id.into(), strings(&metadata["scopes_supported"]));
        Ok(Some(Self {
            id,
            issuers,
            scopes,
        }))
    }

    /// A server of revision 2025-03-26 has no metadata, and its origin is its issuer.
    pub(super) async fn with_own_issuer(server: &Url) -> Fallible<Option<Self>> {
        let root = server.join("/").unwrap_or(server.clone());
        let metadata = first_document(issuer_places(&root), "issuer").await?;
        let issuer = metadata.and_then(|it| it["issuer"].as_str().map(String::from));
        let issuer = issuer.filter(|issuer| issuer.trim_end_matches('/') == origin(server));
        Ok(issuer.map(|issuer| Self {
            id: origin(server) + server.path().trim_end_matches('/'),
            issuers: vec![issuer],
            scopes: Vec::new(),
        }))
    }
}

impl Issuer {
    pub(super) async fn find(id: &str, server: &Url) -> Fallible<Self> {
        let (url, shown) = (address(id, "the issuer", server)?, excerpt(id));
        let metadata = first_document(issuer_places(&url), "issuer").await?;
        let metadata = metadata.ok_or_else(|| {
            format!("the issuer {shown} has neither OAuth nor OpenID metadata under /.well-known")
        })?;
        if metadata["issuer"] != id {
            let other = excerpt(&metadata["issuer"].to_string());
            return Err(format!(
                "the server names the issuer \"{shown}\", whose metadata says {other}: the two must be identical"
            ));
        }
        let id = id.into();
        Ok(Self { id, url, metadata })
    }

    pub(super) fn endpoint(&self, key: &str) -> Fallible<Url> {
        let missing = || format!("the issuer's metadata has no `{key}`");
        let text = self.metadata[key].as_str().ok_or_else(missing)?;
        address(text, &format!("the issuer's `{key}`"), &self.url)
    }

    /// Where a person signs in, if a stolen code would be worthless there.
    pub(super) fn authorization_endpoint(&self) -> Fallible<Url> {
        if self.lists("code_challenge_methods_supported", "S256") != Some(true) {
            return Err(
                "the issuer offers no PKCE: `code_challenge_methods_supported` lacks S256".into(),
            );
        }
        self.endpoint("authorization_endpoint")
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.metadata[key] == true || self.metadata[key].is_string()
    }

    /// Whether the list `key` has `item`. `None` if there is no such list.
    pub(super) fn lists(&self, key: &str, item: &str) -> Option<bool> {
        Some(self.metadata[key].as_array()?.iter().any(|one| one == item))
    }
}

fn issuer_places(issuer: &Url) -> Vec<Url> {
    let path = issuer.path().trim_end_matches('/');
    let mut paths = vec![
        format!("/.well-known/oauth-authorization-server{path}"),
        format!("/.well-known/openid-configuration{path}"),
        format!("{path}/.well-known/openid-configuration"),
    ];
    paths.dedup();
    let place = |path: String| {
        let mut url = issuer.clone();
        url.set_path(&path);
        url
    };
    paths.into_iter().map(place).collect()
}

/// Whether `server` is `resource`, or below it.
fn covers(resource: &Url, server: &Url) -> bool {
    let rest = server
        .path()
        .strip_prefix(resource.path().trim_end_matches('/'));
    resource.origin() == server.origin()
        && resource
            .query()
            .is_none_or(|query| server.query() == Some(query))
        && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn strings(list: &Value) -> Vec<String> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(Value::as_str).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_covers_only_what_is_below_it() {
        let server = "https://a.test/team/mcp?key=1".parse().unwrap();
        for (resource, is_covered) in [
            ("https://A.test:443/team/mcp", true),
            ("https://a.test/team/mcp/?key=1", true),
            ("https://a.test", true),
            ("https://a.test/te", false),
            ("https://a.test/team/mcp/more", false),
            ("https://a.test/team/mcp?key=2", false),
            ("http://a.test/team/mcp", false),
            ("https://b.test/team/mcp", false),
        ] {
            assert_eq!(
                covers(&resource.parse().unwrap(), &server),
                is_covered,
                "{resource}"
            );
        }
    }

    #[test]
    fn an_address_is_secure_and_no_nearer_than_its_source() {
        let [remote, local] = ["https://a.test", "http://localhost"].map(|it| it.parse().unwrap());
        for (text, source, is_allowed) in [
            ("http://127.0.0.1:1", &local, true),
            ("https://b.test", &remote, cfg!(feature = "tls")),
            ("https://[::1]", &remote, false),
            ("http://b.test", &local, false),
            ("file:///a", &local, false),
        ] {
            assert_eq!(address(text, "it", source).is_ok(), is_allowed, "{text}");
        }
    }
}
