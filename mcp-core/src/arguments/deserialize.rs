//! Giving checked arguments to serde, and finding the place of what only it can refuse.

use std::sync::Arc;

use serde::de::{DeserializeOwned, Error as _};
use serde_json::{Error, Value};

use super::cursor::Cursor;
use super::faults::{Faults, Step, printable, show_text};
use super::format;
use super::json::Json;
use super::parse::{self, DEEPEST};
use super::rule::{RuleId, Rules};

/// Past this length of the arguments, serde is asked to read them again only a few times.
pub(super) const LARGE_ARGUMENTS: usize = 256 * 1024;
const MOST_READINGS: usize = 48;
const MOST_READINGS_WHEN_LARGE: usize = 5;
const LONGEST_REASON: usize = 200;

/// Whether another crate has turned on `serde_json`'s `arbitrary_precision`.
pub(super) const NUMBERS_ARE_TEXT: bool = std::mem::needs_drop::<serde_json::Number>();

/// Has serde read some text as the tool's type. It keeps that type out of all other code.
pub(super) type Parse<'a> = &'a mut dyn FnMut(&str) -> serde_json::Result<()>;

pub(super) fn deserialize<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    let read = serde_json::from_str(text);
    // A constant, so that no type is compiled a second time unless the feature is on.
    if const { NUMBERS_ARE_TEXT }
        && let Err(error) = &read
        // A `Value` would hide a repeated key, by which aliases are found.
        && repeated_field(error).is_none()
    {
        return with_short_floats(text).and_then(T::deserialize).or(read);
    }
    read
}

// These three have serde word the same error for a placeholder, and so hold whatever its wording.

/// The field that serde says was given twice.
pub(super) fn repeated_field(error: &Error) -> Option<String> {
    field_in(error, &Error::duplicate_field("\0"))
}

pub(super) fn is_missing_field(error: &Error) -> bool {
    field_in(error, &Error::missing_field("\0")).is_some()
}

/// The names that serde says an enum has, after it was given the name `"\0"`.
pub(super) fn listed_variants(error: &Error) -> Option<Vec<String>> {
    let (template, text) = (
        Error::unknown_variant("\0", &[]).to_string(),
        message(error),
    );
    let (before, after) = template.split_once('\0')?;
    let quoted = text
        .strip_prefix(before)?
        .strip_prefix('\0')?
        .split(after.chars().next()?);
    Some(quoted.skip(2).step_by(2).map(String::from).collect())
}

fn field_in(error: &Error, template: &Error) -> Option<String> {
    let (template, text) = (template.to_string(), message(error));
    let (before, after) = template.split_once('\0')?;
    Some(text.strip_prefix(before)?.strip_suffix(after)?.to_owned())
}

/// Has serde read the arguments that have no fault, and adds what it refuses in them. If there is
/// any fault in the end, the `malformed` strings are among them. `None` if memory ran short.
///
/// serde stops at its first error, so each refused value is taken out and the rest is read again.
pub(super) fn read_valid_parts(
    rules: &Rules,
    mut rest: Json,
    faults: &mut Faults,
    mut malformed: Faults,
    parse: Parse<'_>,
) -> Option<()> {
    let (memory, mut taken_out) = (Arc::clone(rest.memory()), 0);
    if !faults.is_empty() {
        faults.append(&mut malformed);
    }
    for round in 1..=MOST_READINGS {
        if faults.is_full() {
            break;
        }
        for path in &faults.paths[taken_out..] {
            rest = without(&rest, through_fields(rules, path));
        }
        taken_out = faults.paths.len();
        let mut text = rest.into_text()?;
        let Err(error) = parse(&text) else { break };
        faults.append(&mut malformed);
        let end = end_of_refused(&mut text, &error, parse);
        let (path, value) = locate(&text, end);
        // A complaint about an object that has a known fault is about that, or about its absence.
        if !faults.paths.iter().any(|other| other.starts_with(&path)) {
            faults.add(&path, || refusal(rules, &path, value, &error));
        }
        if path.is_empty() && faults.paths[taken_out..].iter().all(Vec::is_empty)
            || round >= MOST_READINGS_WHEN_LARGE && text.len() > LARGE_ARGUMENTS
        {
            break;
        }
        let whole = parse::parse(&text, DEEPEST + 1, &memory)?;
        drop(text);
        rest = without(&whole, through_fields(rules, &path));
    }
    Some(())
}

fn refusal(rules: &Rules, path: &[Step], value: &str, error: &Error) -> String {
    let (reason, got) = (printable(&message(error), LONGEST_REASON), show_text(value));
    let format_of = |id: RuleId| rules[id].string.format.as_deref().and_then(format::named);
    match &rules
        .at(path)
        .into_iter()
        .filter_map(format_of)
        .collect::<Vec<_>>()[..]
    {
        [first, rest @ ..]
            if value.starts_with('"') && rest.iter().all(|it| it.expected == first.expected) =>
        {
            format!("expected {}, got {got} ({reason})", first.expected)
        }
        _ => format!("{reason}, got {got}"),
    }
}

/// The start of `path` that leads through an argument and the fields of structs. A list or a map is
/// taken out whole, and so serde finds one fault in it at most.
fn through_fields<'p>(rules: &Rules, path: &'p [Step]) -> &'p [Step] {
    let is_field = |&depth: &usize| match &path[depth] {
        Step::Key(_) => {
            let is_struct = |id: RuleId| !rules[id].object.properties.is_empty();
            depth == 0 || rules.at(&path[..depth]).into_iter().any(is_struct)
        }
        Step::Index(_) => false,
    };
    &path[..(0..path.len()).take_while(is_field).count()]
}

fn without(object: &Json, path: &[Step]) -> Json {
    let [Step::Key(first), rest @ ..] = path else {
        return object.clone();
    };
    object.rewrite(|_, key, value| match rest {
        _ if *key != **first => Some(value.clone()),
        [] => None,
        _ => Some(without(value, rest)),
    })
}

/// An error's text without its position, which is in a text that the caller never saw.
pub(super) fn message(error: &Error) -> String {
    let text = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    text.strip_suffix(&position).unwrap_or(&text).to_owned()
}

/// Where the refused value ends. `serde_json` may have gone one comma or bracket further.
pub(super) fn end_of_refused(text: &mut String, error: &Error, parse: Parse<'_>) -> usize {
    let end = error.column();
    let overshot = match text.get(end.saturating_sub(1)..end) {
        Some(bracket @ ("]" | "}")) => {
            // If it is refused without the bracket too, the last item is at fault, not the whole.
            let bracket = bracket.to_owned();
            text.replace_range(end - 1..end, ",");
            let again = parse(text);
            text.replace_range(end - 1..end, &bracket);
            again.is_err_and(|again| again.is_data() && again.column() <= end)
        }
        last => last == Some(","),
    };
    end - usize::from(overshot)
}

/// The way to the innermost value whose text, or key, holds the byte before `end`, and its text.
fn locate(text: &str, end: usize) -> (Vec<Step>, &str) {
    let (mut path, mut value, mut cursor) = (Vec::new(), text, Cursor::new(text));
    while let Some((step, inner)) = step_towards(&mut cursor, end) {
        path.push(step);
        value = inner;
    }
    (path, value)
}

fn step_towards<'t>(cursor: &mut Cursor<'t>, end: usize) -> Option<(Step, &'t str)> {
    let opening = cursor.peek().filter(|byte| b"[{".contains(byte))?;
    cursor.enter();
    for index in 0.. {
        (cursor.more()? && cursor.offset < end).then_some(())?;
        let key = if opening == b'{' {
            cursor.key()?.decode()
        } else {
            None
        };
        let start = *cursor;
        let inner = cursor.skip()?;
        if cursor.offset >= end {
            *cursor = start;
            return Some((
                key.map_or(Step::Index(index), |key| Step::Key(key.into())),
                inner,
            ));
        }
    }
    None
}

/// The arguments with each float in its shortest form. With `arbitrary_precision`, no other way
/// gets a float into a flattened struct, or an enum that serde has to buffer.
fn with_short_floats(text: &str) -> Result<Value, Error> {
    fn shorten(value: &mut Value) {
        match value {
            Value::Number(number) if number.is_f64() => *value = number.as_f64().into(),
            Value::Array(items) => items.iter_mut().for_each(shorten),
            Value::Object(members) => members.values_mut().for_each(shorten),
            _ => {}
        }
    }

    let mut value = serde_json::from_str(text)?;
    shorten(&mut value);
    Ok(value)
}
