//! `KEY=VALUE` and `NAME: VALUE` on the command line.

use crate::failure::{Failure, Outcome};

/// Splits at the first `=`, so that a value may hold more.
pub fn parse(word: &str) -> Result<(String, String), &'static str> {
    match word.split_once('=') {
        Some((key, value)) if !key.is_empty() => Ok((key.into(), value.into())),
        _ => Err("expected KEY=VALUE"),
    }
}

/// Not left to clap, which would repeat the secret in its message.
pub fn header(word: &str) -> Outcome<(&str, &str)> {
    let malformed = || Failure::usage("a --header is written as 'NAME: VALUE'");
    let (name, value) = word.split_once(':').ok_or_else(malformed)?;
    Ok((name.trim(), value.trim()))
}
