//! What every contestant serves, and the command line that they share.

mod order;

pub use order::{Order, Quote};

use schemars::JsonSchema;
use serde::Deserialize;

/// The arguments of `add`.
#[derive(Deserialize, JsonSchema)]
pub struct Add {
    pub a: f64,
    pub b: f64,
}

/// The arguments of `echo`.
#[derive(Deserialize, JsonSchema)]
pub struct Echo {
    pub text: String,
}

/// The arguments of `quote`.
#[derive(Deserialize, JsonSchema)]
pub struct Purchase {
    pub order: Order,
}

/// The description of `add` and of its copies.
pub const ADD_DESCRIPTION: &str = "Add two numbers.";

/// The value of a `name=value` argument of this process.
pub fn setting(name: &str) -> Option<String> {
    std::env::args().find_map(|arg| Some(arg.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
}

/// With `tools=N`, a server has nothing but `add`, under these N names.
///
/// `add` itself comes last, where a linear search would be slowest to find it.
pub fn add_names() -> Option<impl Iterator<Item = String>> {
    let count: usize = setting("tools")?.parse().expect("tools= takes a count");
    let copies = (1..count).map(|number| format!("add_{number:05}"));
    Some(copies.chain(["add".to_owned()]))
}

/// Where an HTTP server listens. The driver looks up the port that the system chose.
pub const ADDRESS: &str = "127.0.0.1:0";

/// The tokio runtime that `runtime=` names.
#[cfg(feature = "runtime")]
pub fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    let mut builder = match setting("runtime").as_deref() {
        Some("current-thread") => tokio::runtime::Builder::new_current_thread(),
        Some("multi-thread") => tokio::runtime::Builder::new_multi_thread(),
        _ => {
            let usage = "pass runtime=current-thread or runtime=multi-thread";
            return Err(std::io::Error::other(usage));
        }
    };
    builder.enable_all().build()
}

/// Ends an HTTP server with its input, by an exit that lets a profiler write its report.
pub fn exit_with_the_input() {
    std::thread::spawn(|| {
        _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        std::process::exit(0);
    });
}
