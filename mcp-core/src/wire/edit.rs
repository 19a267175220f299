//! Changing parts of a JSON text, and leaving the rest as it was written.

use serde_json::Value;

use super::{Raw, ResultWriter, for_each_item, for_each_member, member, string};

/// The step of a path that stands for each item of an array.
const EACH: &str = "*";

/// Gives `visit` each value at `path`. A step is a key, or `*` for each item of an array.
pub fn for_each_at<'a>(json: &'a str, path: &[&str], visit: &mut dyn FnMut(Raw<'a>)) {
    let Some((&step, rest)) = path.split_first() else {
        return;
    };
    let enter = |value: Raw<'a>| match rest.is_empty() {
        true => visit(value),
        false => for_each_at(value.get(), rest, visit),
    };
    match step {
        EACH => for_each_item(json, enter),
        key => member(json, key).into_iter().for_each(enter),
    }
}

/// `json` with each string at `path` replaced, where `replace` gives another.
pub fn replace_strings(
    json: String,
    path: &[&str],
    replace: &mut dyn FnMut(&str) -> Option<String>,
) -> String {
    let (mut edited, mut copied) = (String::new(), 0);
    for_each_at(&json, path, &mut |value| {
        if let Some(text) = string(value).and_then(|text| replace(&text)) {
            let start = value.get().as_ptr().addr() - json.as_ptr().addr();
            edited.extend([&json[copied..start], &Value::from(text).to_string()]);
            copied = start + value.get().len();
        }
    });
    match copied {
        0 => json,
        _ => edited + &json[copied..],
    }
}

/// The object `json` with this JSON under `key`, in the place that the key had. `None` removes it.
pub fn with_member(json: &str, key: &str, mut value: Option<&str>) -> String {
    let mut object = ResultWriter::object();
    for_each_member(json, |name, old| {
        let kept = if name == key {
            value.take()
        } else {
            Some(old.get())
        };
        kept.map(|json| object.any_key(name).raw(json));
    });
    value.map(|json| object.any_key(key).raw(json));
    object.finish_object()
}

#[cfg(test)]
mod tests {
    use super::*;

    const JSON: &str = r#"{"z": 1.10, "all": [{"uri": "a\u003ab"}, 7, {"uri": "c"}, {"uri": 8}]}"#;

    #[test]
    fn only_the_strings_at_the_path_change() {
        let mut quote = |uri: &str| uri.contains(':').then(|| format!("\"{uri}\""));
        assert_eq!(
            replace_strings(JSON.into(), &["all", "*", "uri"], &mut quote),
            JSON.replace(r"a\u003ab", r#"\"a:b\""#)
        );
        assert_eq!(replace_strings(JSON.into(), &["z", "*"], &mut quote), JSON);
    }

    #[test]
    fn a_member_keeps_its_place() {
        let json = r#"{"z":1.10,"a":2}"#;
        assert_eq!(with_member(json, "z", Some("[]")), r#"{"z":[],"a":2}"#);
        assert_eq!(with_member(json, "a", None), r#"{"z":1.10}"#);
        assert_eq!(with_member("{}", "\n", Some("3")), r#"{"\n":3}"#);
    }
}
