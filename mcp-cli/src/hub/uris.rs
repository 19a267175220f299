//! Which server a URI belongs to. No I/O.
//!
//! A URI stays as it is for the first server that shows it. For any other it is *qualified*: the
//! server's label goes in after the scheme, so that `ui://app/page` becomes `ui://KEY.hub/app/page`.
//! That keeps what hosts go by: the scheme of an app's page, and the folders of a skill.

use std::collections::HashMap;

/// What the remembered URIs may take together. Later ones are all qualified, which needs no memory.
const MAX_BYTES: usize = 8 << 20;
/// What one takes beside its text.
const OVERHEAD: usize = 64;
/// Each look-up passes all families.
const MAX_FAMILIES: usize = 4096;

pub struct Uris {
    /// For each server, what qualifies its URIs.
    marks: Vec<String>,
    owners: HashMap<String, usize>,
    families: Vec<Family>,
    bytes: usize,
}

/// The URIs with one beginning: those of a template, or the files of a skill.
struct Family {
    start: String,
    server: usize,
    is_qualified: bool,
}

impl Family {
    fn has(&self, uri: &str) -> bool {
        uri.starts_with(&self.start) || self.start.strip_suffix('/') == Some(uri)
    }
}

impl Uris {
    pub fn new(labels: &[String]) -> Self {
        Self {
            marks: labels.iter().map(|label| format!("{label}.hub/")).collect(),
            owners: HashMap::new(),
            families: Vec::new(),
            bytes: 0,
        }
    }

    /// Notes that a server has the URIs that begin with `start`.
    pub fn add_family(&mut self, server: usize, start: &str) {
        let is_known = |family: &Family| family.server == server && family.start == start;
        // `{+uri}` alone would take every URI from every other server.
        let has_scheme = start.contains(':');
        if !has_scheme || self.families.len() == MAX_FAMILIES || self.families.iter().any(is_known)
        {
            return;
        }
        let overlaps = |other: &Family| other.has(start) || other.start.starts_with(start);
        let mut plain = self.families.iter().filter(|other| !other.is_qualified);
        let is_qualified = plain.any(|other| other.server != server && overlaps(other));
        if self.take_room(start) {
            self.families.push(Family {
                start: start.into(),
                server,
                is_qualified,
            });
        }
    }

    /// What the host in front is to call a server's URI or template, unless that stays as it is.
    pub fn outward(&mut self, server: usize, uri: &str) -> Option<String> {
        let is_qualified = |it: &Family| it.is_qualified && it.server == server && it.has(uri);
        let stays = match self.inward(uri) {
            _ if self.families.iter().any(is_qualified) => false,
            Some((owner, own)) => owner == server && own == uri,
            None if self.take_room(uri) => self.owners.insert(uri.into(), server).is_none(),
            None => false,
        };
        let (scheme, rest) = split(uri);
        (!stays).then(|| format!("{scheme}{}{rest}", self.marks[server]))
    }

    /// The server of a URI from the host in front, and that server's name for it.
    pub fn inward(&self, uri: &str) -> Option<(usize, String)> {
        let (scheme, rest) = split(uri);
        let unmarked = |(server, mark): (usize, &String)| {
            Some((server, format!("{scheme}{}", rest.strip_prefix(mark)?)))
        };
        self.marks
            .iter()
            .enumerate()
            .find_map(unmarked)
            .or_else(|| {
                let family = || (self.families.iter()).find(|it| !it.is_qualified && it.has(uri));
                let owner = self.owners.get(uri).or_else(|| Some(&family()?.server));
                Some((*owner?, uri.into()))
            })
    }

    fn take_room(&mut self, text: &str) -> bool {
        let fits = self.bytes + text.len() + OVERHEAD <= MAX_BYTES;
        self.bytes += if fits { text.len() + OVERHEAD } else { 0 };
        fits
    }
}

/// The scheme with its `:` or `://`, and the rest.
fn split(uri: &str) -> (&str, &str) {
    let is_of_scheme = |letter: char| letter.is_ascii_alphanumeric() || "+-.".contains(letter);
    let after = uri.trim_start_matches(is_of_scheme);
    let rest = (after.strip_prefix("://").or(after.strip_prefix(':'))).unwrap_or(uri);
    uri.split_at(uri.len() - rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn two() -> Uris {
        Uris::new(&["a".into(), "b".into()])
    }

    /// What the host sees, which must lead back to where it came from.
    fn shown(uris: &mut Uris, server: usize, uri: &str) -> String {
        let shown = uris.outward(server, uri).unwrap_or_else(|| uri.into());
        assert_eq!(uris.inward(&shown), Some((server, uri.into())));
        shown
    }

    #[test]
    fn only_the_second_server_of_a_uri_is_named_in_it() {
        let mut uris = two();
        for (uri, qualified) in [
            ("ui://app/page", "ui://b.hub/app/page"),
            ("file:///杭州", "file://b.hub//杭州"),
            ("urn:isbn:1", "urn:b.hub/isbn:1"),
            ("/no/scheme:1", "b.hub//no/scheme:1"),
            ("", "b.hub/"),
        ] {
            for _ in 0..2 {
                assert_eq!(shown(&mut uris, 0, uri), uri);
                assert_eq!(shown(&mut uris, 1, uri), qualified);
            }
        }
        assert_eq!(shown(&mut uris, 1, "ui://app/other"), "ui://app/other");
    }

    #[test]
    fn a_uri_that_only_looks_qualified_reaches_its_server() {
        for server in [0, 1] {
            assert_ne!(shown(&mut two(), server, "x://b.hub/y"), "x://b.hub/y");
        }
    }

    #[test]
    fn a_family_is_qualified_as_a_whole() {
        let mut uris = two();
        uris.add_family(0, "skill://acme/pay/");
        uris.add_family(1, "skill://acme/");
        uris.add_family(1, "skill://acme-2/");
        assert_eq!(shown(&mut uris, 0, "skill://acme/pay"), "skill://acme/pay");
        assert_eq!(
            shown(&mut uris, 1, "skill://acme/a"),
            "skill://b.hub/acme/a"
        );
        assert_eq!(uris.inward("skill://acme-2/a").unwrap().0, 1);
        assert_eq!(uris.inward("skill://other/a"), None);
    }

    #[test]
    fn past_the_limit_nothing_is_remembered_and_nothing_is_lost() {
        let (mut uris, long) = (two(), "x".repeat(1 << 20));
        (0..20).for_each(|number| drop(shown(&mut uris, 1, &format!("x://{number}/{long}"))));
        assert_eq!(uris.owners.len(), 7);
    }
}
