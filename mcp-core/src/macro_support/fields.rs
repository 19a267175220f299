//! Reading a struct of arguments as serde's derive does, with none of its code.
//!
//! That code was most of what a tool cost to compile. Here the fields are a nested pair,
//! `(A, (B, ()))`, so that all functions whose parameters have the same types share one reader.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{
    Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess,
    Visitor,
};

type Names = &'static [&'static str];

/// Reads an object whose keys are `names` into `slots`. Beside a name, any other key is an
/// error, since the reader of arguments takes those out first.
pub fn read_fields<'de, D: Deserializer<'de>, S: Slots>(
    input: D,
    names: Names,
    slots: S,
) -> Result<S::Values, D::Error> {
    // Unlike `deserialize_struct`, this compiles nothing for arrays.
    input.deserialize_map(Fields { names, slots })
}

/// The place for one field's value.
pub struct Slot<T> {
    value: Option<T>,
    default: Option<fn() -> T>,
}

impl<T> Slot<T> {
    /// A field that is required, unless its type is an `Option`.
    pub const EMPTY: Self = Self {
        value: None,
        default: None,
    };

    /// A field that has a default.
    pub fn or(default: fn() -> T) -> Self {
        Self {
            value: None,
            default: Some(default),
        }
    }
}

/// Apart from the lists, so that each is compiled once for a type, and not once for each list.
impl<T: DeserializeOwned> Slot<T> {
    #[inline]
    fn read<'de, A: MapAccess<'de>>(&mut self, names: Names, map: &mut A) -> Result<(), A::Error> {
        match &mut self.value {
            Some(_) => Err(Error::duplicate_field(names[0])),
            empty => map.next_value().map(|value| *empty = Some(value)),
        }
    }

    #[inline]
    fn take<E: Error>(self, names: Names) -> Result<T, E> {
        match (self.value, self.default) {
            (Some(value), _) => Ok(value),
            (None, Some(default)) => Ok(default()),
            (None, None) => Deserialize::deserialize(Absent(names[0], PhantomData)),
        }
    }
}

/// A list of [`Slot`]s.
pub trait Slots {
    /// The list of their values.
    type Values;

    /// Reads the map's next value into the slot of this name.
    fn fill<'de, A: MapAccess<'de>>(
        &mut self,
        index: usize,
        names: Names,
        map: &mut A,
    ) -> Result<(), A::Error>;

    /// The values, with the defaults of those that were not filled.
    fn finish<E: Error>(self, names: Names) -> Result<Self::Values, E>;
}

impl Slots for () {
    type Values = ();

    fn fill<'de, A: MapAccess<'de>>(
        &mut self,
        _: usize,
        _: Names,
        _: &mut A,
    ) -> Result<(), A::Error> {
        Err(Error::custom("unknown field"))
    }

    fn finish<E: Error>(self, _: Names) -> Result<(), E> {
        Ok(())
    }
}

impl<T: DeserializeOwned, Rest: Slots> Slots for (Slot<T>, Rest) {
    type Values = (T, Rest::Values);

    #[inline]
    fn fill<'de, A: MapAccess<'de>>(
        &mut self,
        index: usize,
        names: Names,
        map: &mut A,
    ) -> Result<(), A::Error> {
        match index {
            0 => self.0.read(names, map),
            _ => self.1.fill(index - 1, &names[1..], map),
        }
    }

    #[inline]
    fn finish<E: Error>(self, names: Names) -> Result<Self::Values, E> {
        Ok((self.0.take(names)?, self.1.finish(&names[1..])?))
    }
}

struct Fields<S> {
    names: Names,
    slots: S,
}

impl<'de, S: Slots> Visitor<'de> for Fields<S> {
    type Value = S::Values;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<S::Values, A::Error> {
        while let Some(index) = map.next_key_seed(Key(self.names))? {
            match self.names {
                [] => map.next_value().map(|IgnoredAny| ())?,
                names => self.slots.fill(index, names, &mut map)?,
            }
        }
        self.slots.finish(self.names)
    }
}

/// Reads a key as its index among the names. One that is not there gets the index after the last.
struct Key(Names);

impl<'de> DeserializeSeed<'de> for Key {
    type Value = usize;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<usize, D::Error> {
        input.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Key {
    type Value = usize;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the name of an argument")
    }

    #[inline]
    fn visit_str<E>(self, key: &str) -> Result<usize, E> {
        // Names are short, and a call of `memcmp` for each would cost more than the comparison.
        let differs = |name: &&&str| name.len() != key.len() || name.bytes().ne(key.bytes());
        Ok(self.0.iter().take_while(differs).count())
    }
}

/// The value of a field that was left out, which only an `Option` accepts.
struct Absent<E>(&'static str, PhantomData<E>);

impl<'de, E: Error> Deserializer<'de> for Absent<E> {
    type Error = E;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, E> {
        Err(E::missing_field(self.0))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, E> {
        visitor.visit_none()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(serde::Deserialize)]
    struct Derived {
        text: String,
        limit: Option<u8>,
        #[serde(default = "seven")]
        days: u8,
    }

    fn seven() -> u8 {
        7
    }

    #[test]
    fn values_and_errors_are_those_of_the_derive() {
        for json in [
            r#"{"days":1,"limit":2,"text":"a"}"#,
            r#"{"t\u0065xt":"a"}"#,
            r#"{"text":"a","limit":null}"#,
            r#"{"limit":2}"#,
            r#"{"text":"a","limit":1,"limit":2}"#,
            r#"{"text":"a","days":null}"#,
            r#"{"limit":256,"text":"a"}"#,
        ] {
            let derived = serde_json::from_str(json);
            let derived = derived.map(|Derived { text, limit, days }| (text, (limit, (days, ()))));
            let read = read_fields(
                &mut serde_json::Deserializer::from_str(json),
                &["text", "limit", "days"],
                (Slot::EMPTY, (Slot::EMPTY, (Slot::or(seven), ()))),
            );
            assert_eq!(
                read.map_err(|error| error.to_string()),
                derived.map_err(|error| error.to_string())
            );
        }
    }
}
