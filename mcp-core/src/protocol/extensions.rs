//! What the protocol lets an extension be called, and what it keeps for itself.

use super::Revision;
use super::adapt::is_newer_member;

/// Whether listings carry the `_meta` in which extensions mark their entries.
pub(crate) fn has_meta_in_lists(revision: Revision) -> bool {
    !is_newer_member("_meta", revision)
}

/// Whether `id` is a key of `_meta` with a prefix, as an extension's identifier must be.
pub(crate) fn is_extension_id(id: &str) -> bool {
    let is_word = |word: &str, inside: &str| {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric();
        word.starts_with(is_plain)
            && word.ends_with(is_plain)
            && word.chars().all(|it| is_plain(it) || inside.contains(it))
    };
    let is_label = |label: &str| label.starts_with(char::is_alphabetic) && is_word(label, "-");
    (id.split_once('/'))
        .is_some_and(|(prefix, name)| prefix.split('.').all(is_label) && is_word(name, "-_."))
}

/// Whether the method is the protocol's, though the registry has no line for it.
pub(crate) fn is_reserved_method(name: &str) -> bool {
    const OF_CLIENTS: [&str; 3] = ["elicitation/create", "roots/list", "sampling/createMessage"];
    const PREFIXES: [&str; 3] = ["notifications/", "rpc.", "tasks/"];
    OF_CLIENTS.contains(&name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}
