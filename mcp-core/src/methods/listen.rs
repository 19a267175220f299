//! `subscriptions/listen`

use super::request::{Action, Prepared, Request};
use crate::protocol::changes::read_filter;
use crate::wire::Raw;

pub(super) fn prepare<'a>(request: &Request<'a>) -> Prepared<'a> {
    let asked = &request.params()?["notifications"];
    let mut filter = read_filter(asked)?;
    if let Some(tasks) = request.server().tasks.get() {
        filter.tasks = tasks.read_filter(asked, request.message.params.meta.map(Raw::get))?;
    }
    Ok(Action::Listen(Box::new(filter)))
}
