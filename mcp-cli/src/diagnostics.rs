//! What servers say beside their replies, and the trace, on stderr.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde_json::Value;
use toolwright_client::{ClientBuilder, Direction, Event};
use toolwright_core::internal::{clip, lock, printable};

use crate::terminal;

/// How many lines of one server's junk are shown. More would bury all else.
const MAX_JUNK_LINES: usize = 10;
/// Escaping copies a text several times, so a log message as long as a whole reply is cut.
const MAX_LOG_CHARACTERS: usize = 1 << 20;

/// What starts each line about one of several servers.
pub fn label(key: &str) -> String {
    format!("[{}] ", printable(key))
}

/// Shows a log message, a warning or junk.
pub fn show(label: &str, event: Event) {
    let remark = match event {
        Event::Junk(junk) => match count_junk(label) {
            ..MAX_JUNK_LINES => format!("warning: skipped output that is no message: {junk}"),
            MAX_JUNK_LINES => "warning: more such output follows, which only --trace shows".into(),
            _ => return,
        },
        Event::Warning(warning) => format!("warning: {warning}"),
        Event::Log(log) => match log.data() {
            Value::String(text) => format!("log ({}): {text}", log.level().as_str()),
            data => format!("log ({}): {data}", log.level().as_str()),
        },
        _ => return,
    };
    terminal::note(format_args!("{label}{}", clip(&remark, MAX_LOG_CHARACTERS)));
}

/// Gives the count before this line.
fn count_junk(label: &str) -> usize {
    static COUNTS: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());

    let mut counts = lock(&COUNTS);
    let count = counts.entry(label.into()).or_default();
    std::mem::replace(count, count.saturating_add(1))
}

/// Makes a client show each message.
pub fn traced(client: ClientBuilder, label: String) -> ClientBuilder {
    client.on_wire(move |direction, message| match direction {
        Direction::Sent => trace(&label, "->", message),
        Direction::Received => trace(&label, "<-", message),
    })
}

pub fn trace(label: &str, sign: &str, line: &str) {
    terminal::note(format_args!("{label}{sign} {}", printable(line)));
}
