//! Putting a server's question to a person.

use serde_json::{Map, Value, json};
use toolwright_core::internal::printable;

use super::typed;
use crate::schema::Shape;

/// Shows a prompt and returns the line that was typed, or `None` at the end of input.
pub type Dialogue<'a> = dyn FnMut(&str) -> Option<String> + 'a;

/// Answers the parameters of an `elicitation/create`. Only a typed yes accepts.
pub fn answer(question: &Value, dialogue: &mut Dialogue<'_>) -> Value {
    ask(question, dialogue).unwrap_or_else(|| json!({"action": "cancel"}))
}

fn ask(question: &Value, dialogue: &mut Dialogue<'_>) -> Option<Value> {
    let message = question["message"].as_str().unwrap_or_default();
    let form = Shape::of(&question["requestedSchema"]);
    let names = form.names();
    let page = question["url"]
        .as_str()
        .filter(|_| question["mode"] == "url");
    let is_confirmation = is_confirmation(&form);

    let offer = match page {
        Some(url) => format!("{}\nWill you open this page?", printable(url)),
        None if is_confirmation || names.is_empty() => "Confirm?".into(),
        None => "Will you answer?".into(),
    };
    if !agrees(&format!("The server asks: {message}\n{offer}"), dialogue)? {
        return Some(json!({"action": "decline"}));
    }
    if page.is_some() {
        return Some(json!({"action": "accept"}));
    }
    if is_confirmation {
        return Some(json!({"action": "accept", "content": {"confirm": true}}));
    }
    let (mut content, required) = (Map::new(), form.required());
    for name in names {
        let is_required = required.contains(name);
        if let Some(value) = field(name, &form.property(name), is_required, dialogue)? {
            content.insert(name.into(), value);
        }
    }
    Some(json!({"action": "accept", "content": content}))
}

/// Whether this is how a Toolwright server asks for a yes.
pub fn is_confirmation(form: &Shape<'_>) -> bool {
    form.names() == ["confirm"] && form.property("confirm").types() == ["boolean"]
}

fn agrees(offer: &str, dialogue: &mut Dialogue<'_>) -> Option<bool> {
    let mut line = dialogue(&format!("{offer} [y/n] "))?;
    loop {
        match typed::boolean(&line) {
            Some(agrees) => return Some(agrees),
            None => line = dialogue("Type y or n: ")?,
        }
    }
}

/// Asks until the answer fits. `Some(None)` is an optional field that was left out.
fn field(
    name: &str,
    shape: &Shape<'_>,
    is_required: bool,
    dialogue: &mut Dialogue<'_>,
) -> Option<Option<Value>> {
    let default = shape.keyword("default");
    let label = label(name, shape, is_required);
    let mut line = dialogue(&label)?;
    loop {
        let fault = match line.as_str() {
            "" if default.is_some() || !is_required => return Some(default.cloned()),
            "" => "this is required".into(),
            text => match read(text, shape) {
                Ok(value) => return Some(Some(value)),
                Err(fault) => fault,
            },
        };
        line = dialogue(&format!("  {fault}\n{label}"))?;
    }
}

fn label(name: &str, shape: &Shape<'_>, is_required: bool) -> String {
    let text = |keyword| shape.keyword(keyword).and_then(Value::as_str);
    let about = text("description").map(|about| format!("  {about}\n"));
    let titles = shape
        .titled_choices()
        .into_iter()
        .chain(shape.items().titled_choices());
    let legend: String = titles
        .map(|(value, title)| format!("  {value}: {title}\n"))
        .collect();
    let if_empty = match shape.keyword("default") {
        Some(default) => format!("; default {default}"),
        None if is_required => String::new(),
        None => "; optional".into(),
    };
    let (title, summary) = (text("title").unwrap_or(name), shape.summary());
    format!(
        "{}{legend}  {title} ({summary}{if_empty}): ",
        about.unwrap_or_default()
    )
}

/// The only lists in a form are multiple choices, which are typed with commas.
fn read(text: &str, shape: &Shape<'_>) -> Result<Value, String> {
    if shape.types() != ["array"] || text.starts_with('[') {
        return within_limits(text, shape);
    }
    let items = shape.items();
    text.split([',', '，'])
        .map(|item| within_limits(item.trim(), &items))
        .collect()
}

/// A server that gets a bad answer fails the whole call, so slips are caught here.
fn within_limits(text: &str, shape: &Shape<'_>) -> Result<Value, String> {
    let value = typed::value(text, shape)?;
    let choices = shape.choices();
    let limit = |keyword| {
        shape
            .keyword(keyword)
            .and_then(Value::as_f64)
            .zip(value.as_f64())
    };
    let fits = (choices.is_empty() || choices.contains(&&value))
        && limit("minimum").is_none_or(|(least, number)| number >= least)
        && limit("maximum").is_none_or(|(most, number)| number <= most);
    match fits {
        true => Ok(value),
        false => Err(format!("expected {}, got {text:?}", shape.summary())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The answer, and all that was shown.
    fn typing(question: &Value, lines: &[&str]) -> (Value, String) {
        let (mut lines, mut shown) = (lines.iter(), String::new());
        let answer = answer(question, &mut |prompt| {
            shown.push_str(prompt);
            lines.next().map(|line| line.to_string())
        });
        assert_eq!(lines.next(), None, "{shown}");
        (answer, shown)
    }

    #[test]
    fn only_a_typed_yes_accepts() {
        let confirm = json!({"properties": {"confirm": {"type": "boolean", "default": true}}});
        for (question, content) in [
            (
                json!({"requestedSchema": confirm}),
                json!({"confirm": true}),
            ),
            (json!({"requestedSchema": {"properties": {}}}), json!({})),
            (
                json!({"mode": "url", "url": "https://example.com"}),
                json!(null),
            ),
        ] {
            assert_eq!(typing(&question, &[]).0, json!({"action": "cancel"}));
            assert_eq!(
                typing(&question, &["", "ok?"]).0,
                json!({"action": "cancel"})
            );
            assert_eq!(typing(&question, &["n"]).0, json!({"action": "decline"}));
            let (yes, _) = typing(&question, &["", "Y"]);
            assert_eq!(
                (&yes["action"], &yes["content"]),
                (&json!("accept"), &content)
            );
        }
    }

    #[test]
    fn each_field_is_asked_until_it_fits() {
        let sizes = json!([{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]);
        let question = json!({"message": "Order?", "requestedSchema": {
            "properties": {
                "count": {"type": "integer", "minimum": 1, "maximum": 9},
                "extras": {"type": "array", "items": {"type": "string", "enum": ["egg", "tofu"]}},
                "hot": {"type": "boolean", "default": false},
                "note": {"type": "string"},
                "size": {"type": "string", "oneOf": sizes},
            },
            "required": ["size", "count"],
        }});
        let lines = [
            "y",
            "",
            "m",
            "l",
            "two",
            "10",
            "2",
            "egg, ham",
            "egg, tofu",
            "",
            "",
        ];
        let (answer, shown) = typing(&question, &lines);
        let content = json!({"size": "l", "count": 2, "extras": ["egg", "tofu"], "hot": false});
        assert_eq!(answer, json!({"action": "accept", "content": content}));
        assert!(shown.contains("\"l\": Large") && shown.contains("expected integer, 1 to 9"));

        assert_eq!(
            typing(&question, &["y", "l"]).0,
            json!({"action": "cancel"})
        );
    }
}
