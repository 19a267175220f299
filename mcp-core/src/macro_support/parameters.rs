//! What the type of a parameter must be.

use std::borrow::Cow;
use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

/// A parameter's type, to ask at compile time whether it is an [`Argument`].
pub struct Probe<T: ?Sized>(PhantomData<T>);

impl<T: Argument> Probe<T> {
    /// Shadows [`NotArgument::IS_ARGUMENT`] where the bound holds.
    pub const IS_ARGUMENT: bool = true;
}

/// The answer for every other type.
pub trait NotArgument {
    /// See [`Probe`].
    const IS_ARGUMENT: bool = false;
    /// See [`Probe`].
    const IS_PLAIN: bool = false;
}

impl<T: ?Sized> NotArgument for Probe<T> {}

/// A type that a caller can send.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an argument",
    label = "not `Deserialize + JsonSchema`",
    note = "put `#[toolwright::data]` on the type; if it derives both, look for two versions of schemars: `cargo tree -d`",
    note = "what the server supplies is spelt `State<T>` or `Ctx`, with no alias or wrapper"
)]
pub trait Argument {
    /// Named by generated code, to have the bound checked.
    const CHECKED: () = ();
}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + JsonSchema> Argument for T {}

/// Chooses the field that carries a parameter: the parameter's own type if it is an argument, and
/// otherwise a stand-in. The derives then always compile, and the one error is ours.
pub struct Carrier<const IS_ARGUMENT: bool>;

/// See [`Carrier`].
pub trait Carries<T> {
    /// The field's type.
    type Field;
}

impl<T> Carries<T> for Carrier<true> {
    type Field = T;
}

impl<T> Carries<T> for Carrier<false> {
    type Field = ();
}

#[allow(missing_docs)]
impl Carrier<true> {
    pub fn load<T>(value: T) -> T {
        value
    }

    pub fn argument<T>(field: T) -> T {
        field
    }
}

#[allow(missing_docs)]
impl Carrier<false> {
    pub fn load<T>(_: T) {}

    pub fn argument<T>((): ()) -> T {
        unreachable!("this is chosen only for a type that is a compile error")
    }
}

/// A type whose default may be written as a string literal.
#[diagnostic::on_unimplemented(
    message = "the default is a string, but the parameter's type is `{Self}`",
    label = "write a value of type `{Self}` here"
)]
pub trait FromLiteral {
    /// The default.
    fn from_literal(text: &'static str) -> Self;
}

macro_rules! from_literal {
    ($($type:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl FromLiteral for $type {
            fn from_literal(text: &'static str) -> Self {
                text.into()
            }
        }
    )*};
}
from_literal!(
    String,
    Box<str>,
    Cow<'static, str>,
    std::path::PathBuf,
    serde_json::Value
);

/// A type whose default need not be written.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no default",
    label = "write `default = VALUE`, or derive `Default` for the type"
)]
pub trait HasDefault {
    /// The default.
    fn default_argument() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> HasDefault for T {
    fn default_argument() -> Self {
        Self::default()
    }
}

/// The type of a field under `#[data]`. Its error comes before those of the derives, whose advice
/// does not suit a package without serde.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a `#[toolwright::data]` type",
    label = "put `#[toolwright::data]` on this type too",
    note = "for another crate's type, turn on its feature of schemars, such as `chrono04` or `uuid1`"
)]
pub trait Field {
    /// Named by generated code, to have the bound checked.
    const CHECKED: () = ();
}

#[diagnostic::do_not_recommend]
impl<T: JsonSchema + ?Sized> Field for T {}
