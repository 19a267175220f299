//! JSON Schema's patterns, which are ECMAScript's, run by `regex-lite`.

use std::sync::Arc;

use regex_lite::Regex;

use super::runs::Runs;

/// What `\s` means to ECMAScript. To `regex-lite` it is ASCII alone.
const SPACE: &str = r"\t-\r \xA0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000\uFEFF";
const NOT_SPACE: &str = concat!(
    r"\x00-\x08\x0E-\x1F!-\x9F\xA1-\u167F\u1681-\u1FFF\u200B-\u2027\u202A-\u202E",
    r"\u2030-\u205E\u2060-\u2FFF\u3001-\uFEFE\uFF00-\x{10FFFF}",
);

#[derive(Clone)]
pub(super) struct Pattern {
    pub(super) source: String,
    /// Boxed, so that only a program that makes a pattern links the engine.
    matches: Arc<dyn Fn(&str) -> bool + Send + Sync>,
}

impl Pattern {
    /// The error says why the pattern cannot be enforced.
    pub(super) fn new(source: &str) -> Result<Self, String> {
        let translated = translate(source)?;
        let regex = Regex::new(&translated).map_err(|error| error.to_string())?;
        let runs = std::sync::LazyLock::new(move || Runs::of(&translated));
        let is_plainly = move |text: &str| runs.as_ref().is_some_and(|runs| runs.cover(text));
        Ok(Self {
            source: source.to_owned(),
            matches: Arc::new(move |text| is_plainly(text) || regex.is_match(text)),
        })
    }

    pub(super) fn matches(&self, text: &str) -> bool {
        (self.matches)(text)
    }
}

/// Rewrites what the two dialects read differently, and refuses what only Rust's has.
fn translate(source: &str) -> Result<String, String> {
    let mut out = String::new();
    let mut in_class = false;
    let mut characters = source.chars();
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        match character {
            '\\' => match characters.next() {
                Some(class @ ('s' | 'S')) => {
                    let ranges = if class == 's' { SPACE } else { NOT_SPACE };
                    out.extend(if in_class {
                        ["", ranges, ""]
                    } else {
                        ["[", ranges, "]"]
                    });
                }
                Some('b') if in_class => out.push_str(r"\x08"),
                Some(literal @ ('<' | '>')) => out.push(literal),
                Some(escape @ ('A' | 'z' | 'a' | 'U')) => {
                    return Err(format!(r"\{escape} means something else in JSON Schema"));
                }
                escaped => out.extend(Some('\\').into_iter().chain(escaped)),
            },
            '[' if in_class && rest.starts_with(':') && rest.contains(":]") => {
                return Err("JSON Schema has no POSIX classes such as [:alpha:]".to_owned());
            }
            '[' | '&' | '~' if in_class => out.extend(['\\', character]),
            '[' if rest.starts_with(']') || rest.starts_with("^]") => {
                return Err(r"[] and [^] are not supported, but [\]] and [\s\S] are".to_owned());
            }
            '[' | ']' => {
                in_class = character == '[';
                out.push(character);
            }
            '.' if !in_class => out.push_str(r"[^\n\r\u2028\u2029]"),
            '(' if !in_class && starts_flags(rest) => {
                return Err("JSON Schema has no inline flags such as (?i)".to_owned());
            }
            _ => out.push(character),
        }
    }
    Ok(out)
}

fn starts_flags(group: &str) -> bool {
    let flags = group.strip_prefix('?');
    flags.is_some_and(|flags| flags.starts_with(['i', 'm', 's', 'x', 'u', 'U', 'R', '-']))
}
