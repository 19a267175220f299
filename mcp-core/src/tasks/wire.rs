//! A task as the extension writes it. Each text here is the members of a JSON object.

use std::fmt::Write as _;

use serde_json::{Value, json};

use crate::backend::{TaskEnd, TaskRecord};
use crate::protocol::Revision;
use crate::protocol::tasks::{FILTER, are_declared, undeclared};
use crate::schema::InOrder;
use crate::signer::now_in_milliseconds;
use crate::wire::RpcError;

/// How many tasks one subscription may follow.
const MAX_FOLLOWED: usize = 1024;

pub(super) fn is_id(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The reply to the call that began it.
pub(super) fn created(task: &TaskRecord) -> String {
    summary(task, "working", &task.message) + r#","resultType":"task""#
}

/// The reply to `tasks/get`.
pub(super) fn got(task: &TaskRecord) -> String {
    detailed(task) + r#","resultType":"complete""#
}

/// With its questions, its result or its error.
pub(super) fn detailed(task: &TaskRecord) -> String {
    match &task.end {
        Some(TaskEnd::Completed(result)) => {
            [&summary(task, "completed", ""), r#","result":"#, result].concat()
        }
        Some(TaskEnd::Failed(error)) => {
            let summary = summary(task, "failed", &describe_failure(error));
            [&summary, r#","error":"#, error].concat()
        }
        Some(TaskEnd::Cancelled) => summary(task, "cancelled", ""),
        None => {
            let mut asked = Value::Null;
            for (key, kind, params) in task.open_questions() {
                asked[key] = json!({"method": kind.method(), "params": params});
            }
            if asked.is_null() {
                return summary(task, "working", &task.message);
            }
            let summary = summary(task, "input_required", &task.message);
            format!(r#"{summary},"inputRequests":{}"#, InOrder(&asked))
        }
    }
}

/// The message of a stored error, with its cause if that is a text.
pub(super) fn describe_failure(error: &str) -> String {
    let error: Value = error.parse().unwrap_or_default();
    let parts = ["message", "data"].map(|key| error[key].as_str());
    Vec::from_iter(parts.into_iter().flatten()).join(": ")
}

fn summary(task: &TaskRecord, status: &str, message: &str) -> String {
    let (id, created, updated) = (&task.id, time(task.created), time(task.updated));
    // It counts from the task's creation, while a result is kept from the task's end.
    let ttl = task.ttl + u64::from(task.has_ended()) * task.updated.saturating_sub(task.created);
    // A tenth of its age, so that a short task is seen to end soon, and a long one costs little.
    let interval = (now_in_milliseconds().saturating_sub(task.created) / 10).clamp(50, 2000);
    let mut members = format!(
        r#""taskId":"{id}","status":"{status}","createdAt":"{created}","lastUpdatedAt":"{updated}","ttlMs":{ttl},"pollIntervalMs":{interval}"#
    );
    if !message.is_empty() {
        _ = write!(members, r#","statusMessage":{}"#, json!(message));
    }
    members
}

/// Milliseconds since 1970, as ISO 8601 has them in UTC.
fn time(milliseconds: u64) -> String {
    let (seconds, fraction) = (milliseconds / 1000, milliseconds % 1000);
    let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    // Counted from 1 March of the year 0, a leap day is the last of its year, and 400 years repeat.
    let days = seconds / 86_400 + 719_468;
    let (cycle, day) = (days / 146_097, days % 146_097);
    let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
    let day = day - (365 * year + year / 4 - year / 100);
    let month = (5 * day + 2) / 153;
    let day = day - (153 * month + 2) / 5 + 1;
    let (year, month) = (400 * cycle + year + month / 10, (month + 2) % 12 + 1);
    format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{fraction:03}Z")
}

/// The tasks that the filter of `subscriptions/listen` names. What can be no id is left out.
pub(super) fn read_filter(filter: &Value, meta: Option<&str>) -> Result<Vec<String>, RpcError> {
    let Some(ids) = filter.get(FILTER).filter(|ids| !ids.is_null()) else {
        return Ok(Vec::new());
    };
    if !are_declared(Revision::LATEST, meta) {
        return Err(undeclared());
    }
    let ids = ids.as_array().filter(|ids| ids.len() <= MAX_FOLLOWED);
    let ids: Option<Vec<_>> = ids.and_then(|ids| ids.iter().map(Value::as_str).collect());
    let ids = ids.ok_or_else(|| {
        RpcError::invalid_params(format_args!(
            "`{FILTER}` must be an array of at most {MAX_FOLLOWED} strings"
        ))
    })?;
    Ok((ids.into_iter().filter(|id| is_id(id)).map(String::from)).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn times_are_right_around_leap_days_and_the_ends_of_years() {
        for (milliseconds, written) in [
            (0, "1970-01-01T00:00:00.000Z"),
            (951_868_799_999, "2000-02-29T23:59:59.999Z"),
            (1_798_761_599_007, "2026-12-31T23:59:59.007Z"),
            (1_798_761_600_000, "2027-01-01T00:00:00.000Z"),
            (4_107_542_400_000, "2100-03-01T00:00:00.000Z"),
        ] {
            assert_eq!(super::time(milliseconds), written);
        }
    }
}
