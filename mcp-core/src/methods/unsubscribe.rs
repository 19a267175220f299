//! `resources/unsubscribe`

use super::request::{Action, Prepared, Request};
use crate::backend::SessionEdit;
use crate::protocol::Output;

pub(super) fn prepare<'a>(_: &Request<'a>) -> Prepared<'a> {
    Ok(Action::Answer(|request| {
        let uri = request.uri()?.into();
        request.session.edit(SessionEdit::Unsubscribe(uri))?;
        Ok(Output::EMPTY)
    }))
}
