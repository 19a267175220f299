//! Turning what a tool returns into its result, by type.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::error::Result;
use crate::schema::{self, Describe};
use crate::sealed::Sealed;
use crate::values::{Content, ToolOutput, finite};

/// What a tool may return.
///
/// | Type | The caller gets |
/// | --- | --- |
/// | a string, number or `bool` | one text block |
/// | `()` | an empty success |
/// | `serde_json::Value` | its JSON as text, and an object as structured content too |
/// | any other `Serialize + JsonSchema` | an output schema, structured content, and its JSON as text |
/// | [`Content`], `Vec<Content>`, [`ToolOutput`] | exactly that |
///
/// `Shape` only tells the implementations apart, and is always inferred.
///
/// ```
/// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
/// # #[tokio::main] async fn main() -> Result<()> {
/// /// List the first primes.
/// #[tool(read_only)]
/// async fn primes() -> Vec<u8> {
///     vec![2, 3, 5]
/// }
///
/// let output = TestClient::new(server!().tool(primes)).call("primes", json!({})).await?;
/// assert_eq!(output.structured(), Some(json!({"result": [2, 3, 5]})));
/// # Ok(()) }
/// ```
#[diagnostic::on_unimplemented(
    message = "a tool cannot return `{Self}`",
    label = "not `Serialize + JsonSchema`",
    note = "put `#[toolwright::data]` on the type, or return text, `Content` or `ToolOutput`",
    note = "if the type derives both, look for two versions of schemars: `cargo tree -d`"
)]
pub trait IntoToolOutput<Shape>: Sized + Sealed<Shape> {
    #[doc(hidden)]
    fn describe() -> Option<Describe> {
        None
    }

    #[doc(hidden)]
    fn into_output(self, is_wrapped: bool) -> Result<ToolOutput>;
}

/// The shape of whatever is serialized.
pub enum Data {}

impl<T: Serialize> Sealed<Data> for T {}
impl Sealed<ToolOutput> for ToolOutput {}
impl Sealed<Content> for Content {}
impl Sealed<Content> for Vec<Content> {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + JsonSchema + 'static> IntoToolOutput<Data> for T {
    fn describe() -> Option<Describe> {
        (!is_plain(TypeId::of::<T>())).then_some(schema::describe::<T>())
    }

    fn into_output(mut self, is_wrapped: bool) -> Result<ToolOutput> {
        if let Some(output) = plain_output(&mut self) {
            return Ok(output);
        }
        let json = finite::to_json(&self)?;
        Ok(ToolOutput::of_json(if is_wrapped {
            format!(r#"{{"result":{json}}}"#)
        } else {
            json
        }))
    }
}

#[diagnostic::do_not_recommend]
impl IntoToolOutput<ToolOutput> for ToolOutput {
    fn into_output(self, _: bool) -> Result<ToolOutput> {
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl IntoToolOutput<Content> for Content {
    fn into_output(self, _: bool) -> Result<ToolOutput> {
        Ok(ToolOutput::new([self]))
    }
}

#[diagnostic::do_not_recommend]
impl IntoToolOutput<Content> for Vec<Content> {
    fn into_output(self, _: bool) -> Result<ToolOutput> {
        Ok(ToolOutput::new(self))
    }
}

/// Stable Rust has no specialization, so the types without a schema are told by their ids.
macro_rules! plain_types {
    ($($number:ty),*; $($displayed:ty),*) => {
        // Inlined, so that a server with plain results links nothing for output schemas.
        #[inline(always)]
        fn is_plain(id: TypeId) -> bool {
            let special = [TypeId::of::<String>(), TypeId::of::<f64>(), TypeId::of::<()>(), TypeId::of::<Value>()];
            $(id == TypeId::of::<$number>() ||)* special.contains(&id) $(|| id == TypeId::of::<$displayed>())*
        }

        fn plain_output(value: &mut dyn Any) -> Option<ToolOutput> {
            if let Some(text) = value.downcast_mut::<String>() {
                return Some(ToolOutput::of_text(std::mem::take(text)));
            }
            if let Some(&number) = value.downcast_ref::<f64>() {
                return Some(float_output(number));
            }
            if !is_plain(Any::type_id(value)) {
                return None;
            }
            $(if let Some(number) = value.downcast_ref::<$number>() {
                return Some(number_output(number));
            })*
            $(if let Some(value) = value.downcast_ref::<$displayed>() {
                return Some(ToolOutput::of_text(value.to_string()));
            })*
            let json = value.downcast_ref::<Value>().map(Value::to_string);
            Some(json.map(ToolOutput::of_json).unwrap_or_default())
        }
    };
}

plain_types!(
    i64, u64, i32, u32, usize, isize, f32, i16, u16, i8, u8, i128, u128;
    &'static str, bool, char, Cow<'static, str>, Box<str>, Arc<str>
);

/// A number is written in pieces, for which `to_string` would grow its buffer.
fn number_output(number: &dyn Display) -> ToolOutput {
    let mut text = String::with_capacity(24);
    _ = write!(text, "{number}");
    ToolOutput::of_text(text)
}

/// As `Display` writes it. serde_json finds the same digits in a third of the time, but gives a
/// whole number a fraction, and a very large or small one an exponent.
fn float_output(number: f64) -> ToolOutput {
    if !(1e-4..1e15).contains(&number.abs()) {
        return number_output(&number);
    }
    let mut text = serde_json::to_string(&number).unwrap_or_default();
    text.truncate(text.strip_suffix(".0").unwrap_or(&text).len());
    ToolOutput::of_text(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_float_is_written_as_display_writes_it() {
        let powers = (-20..=20).map(|power| 10_f64.powi(power));
        let digits = [
            0.0,
            -0.0,
            1.0,
            -1.5,
            0.1 + 0.2,
            1.0 / 3.0,
            9.999_999_999_999_998,
            f64::NAN,
        ];
        for number in powers.flat_map(|power| digits.map(|digits| digits * power)) {
            assert_eq!(super::float_output(number).text(), number.to_string());
        }
    }
}
