//! The scripts, each of which the engine runs as one step.

use std::time::Duration;

/// The script that `lua/common.lua` and these files make together.
macro_rules! script {
    ($($part:literal),+) => {{
        static SCRIPT: std::sync::LazyLock<redis::Script> = std::sync::LazyLock::new(|| {
            redis::Script::new(concat!(
                include_str!("lua/common.lua"),
                $(include_str!(concat!("lua/", $part, ".lua"))),+
            ))
        });
        &SCRIPT
    }};
}
pub(crate) use script;

/// Lua's numbers are doubles, which hold the time plus this exactly, even in microseconds.
const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);

pub(crate) fn micros(duration: Duration) -> u64 {
    duration.min(CENTURY).as_micros() as u64
}

pub(crate) fn millis(duration: Duration) -> u64 {
    micros(duration).div_ceil(1000)
}
