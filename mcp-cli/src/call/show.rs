//! Results and progress, as a person or a script reads them.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::Value;
use toolwright_client::Progress;
use toolwright_core::internal::{keys, lock, printable, wire};
use toolwright_core::{Content, ToolOutput};

use crate::failure::Outcome;
use crate::terminal;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

/// Prints a result as it was written, without what only the protocol needs.
pub fn print_json(result: &str) -> Outcome<()> {
    let meta = wire::member(result, "_meta").map_or("{}", |meta| meta.get());
    let meta = wire::with_member(meta, keys::SERVER_INFO, None);
    let result = wire::with_member(result, "_meta", Some(&*meta).filter(|meta| *meta != "{}"));
    terminal::print_json_text(&wire::with_member(&result, "resultType", None))
}

pub fn result_text(output: &ToolOutput) -> String {
    match (output.content(), output.structured()) {
        ([], Some(structured)) => format!("{structured:#}"),
        (blocks, _) => blocks.iter().map(block_text).collect::<Vec<_>>().join("\n"),
    }
}

/// Text as it is, and a line in brackets for anything else.
pub fn block_text(block: &Content) -> String {
    if let Some(text) = block.as_text() {
        return text.into();
    }
    let json = block.clone().into_json();
    let inner = json.get("resource").unwrap_or(&json);
    let facts = [&json["type"], &inner["uri"], &inner["mimeType"]];
    let mut facts: Vec<_> = facts
        .into_iter()
        .filter_map(Value::as_str)
        .map(printable)
        .collect();
    facts.extend(block.bytes().map(|bytes| format!("{} bytes", bytes.len())));
    let text = inner["text"].as_str().map(|text| format!("\n{text}"));
    format!("[{}]{}", facts.join(", "), text.unwrap_or_default())
}

/// Shows the first report, the one that completes the work, and some in between.
///
/// A task's statuses come no faster than it is polled, so all are shown.
pub fn progress() -> impl Fn(Progress) + Send + Sync {
    let last_shown = Mutex::new(None::<Instant>);
    move |progress| {
        if let Some(id) = progress.task_id().map(printable) {
            return terminal::note(match progress.message() {
                Some(status) => format!("status: {}", printable(status)),
                None => format!("task {id} has begun; Ctrl-C cancels it"),
            });
        }
        let mut last_shown = lock(&last_shown);
        let is_due = last_shown.is_none_or(|shown| shown.elapsed() >= PROGRESS_INTERVAL);
        if is_due || progress.total() == Some(progress.done()) {
            *last_shown = Some(Instant::now());
            let total = progress.total().map(|total| format!("/{total}"));
            let message = printable(progress.message().unwrap_or_default());
            let line = format!(
                "progress: {}{} {message}",
                progress.done(),
                total.unwrap_or_default()
            );
            terminal::note(line.trim_end());
        }
    }
}
