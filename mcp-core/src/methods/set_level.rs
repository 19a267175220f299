//! `logging/setLevel`

use super::request::{Action, Prepared, Request};
use crate::backend::SessionEdit;
use crate::protocol::Output;
use crate::values::LogLevel;

pub(super) fn prepare<'a>(_: &Request<'a>) -> Prepared<'a> {
    Ok(Action::Answer(|request| {
        let level = LogLevel::parse(request.message.param("level"))?;
        request.session.edit(SessionEdit::LogLevel(level))?;
        Ok(Output::EMPTY)
    }))
}
