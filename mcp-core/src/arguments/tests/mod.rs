mod coercion;
mod enums;
mod keywords;
mod large;
mod limits;
mod refusals;
mod unknown_keys;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Reader, fast_path};

trait Arguments: DeserializeOwned + JsonSchema + Serialize {}

impl<T: DeserializeOwned + JsonSchema + Serialize> Arguments for T {}

fn reader<T: JsonSchema>(strict: bool) -> Reader {
    Reader::generated(
        schemars::schema_for!(T).as_value(),
        strict,
        super::Means::ALL,
    )
    .unwrap()
}

/// What the tool is given, as JSON, or the faults. The slow path alone must come to the same.
fn outcome<T: DeserializeOwned + Serialize>(reader: &Reader, raw: &str) -> Result<String, String> {
    let written = |value: T| serde_json::to_string(&value).unwrap();
    let outcome = reader
        .read(raw)
        .map(written)
        .map_err(|faults| faults.to_string());
    let mut read = String::new();
    let careful = reader.read_slowly(raw, &mut |text| {
        read = written(super::deserialize(text)?);
        Ok(())
    });
    assert_eq!(
        outcome,
        careful.map(|()| read).map_err(|faults| faults.to_string())
    );
    outcome
}

#[track_caller]
fn accepted<T: Arguments>(raw: &str) -> String {
    outcome::<T>(&reader::<T>(false), raw).unwrap()
}

/// The lines are sorted, since their order follows `serde_json`'s features.
#[track_caller]
fn refused<T: Arguments>(raw: &str) -> Vec<String> {
    let faults = outcome::<T>(&reader::<T>(false), raw).unwrap_err();
    let mut lines: Vec<_> = faults.lines().map(str::to_owned).collect();
    lines.sort();
    lines
}

fn is_plain<T: JsonSchema>(raw: &str) -> bool {
    fast_path::is_plain(&reader::<T>(false).rules, raw)
}

fn by_hand(schema: &Value, raw: &str) -> Result<String, String> {
    outcome::<Value>(&Reader::hand_written(schema, false).unwrap(), raw)
}

/// Declares a type that can be read, and written back for comparison.
macro_rules! data {
    ($($item:item)*) => {
        $(#[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)] $item)*
    };
}
use data;

data! {
    struct One<T> { v: T }

    struct Maybe<T> { v: Option<T> }

    #[serde(rename_all = "lowercase")]
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    enum Kind { Museum, Restaurant }

    struct Point { lat: f64, lon: f64 }

    struct Search {
        city: String,
        kind: Option<Kind>,
        #[serde(default = "ten")]
        #[schemars(range(min = 1, max = 50))]
        limit: u32,
        near: Option<Point>,
    }
}

fn ten() -> u32 {
    10
}

/// What a tool with the one parameter `v` is given for this value.
#[track_caller]
fn given<T: Arguments>(value: &str) -> String {
    let read = accepted::<One<T>>(&format!(r#"{{"v":{value}}}"#));
    read[5..read.len() - 1].to_owned()
}

#[track_caller]
fn fault<T: Arguments>(value: &str) -> String {
    refused::<One<T>>(&format!(r#"{{"v":{value}}}"#)).join("\n")
}
