//! Programs that use the client through its public API, and a stand-in for any server.

pub mod browser;
mod conformance;
mod puppet;
mod repeat;
mod tour;

use toolwright::prelude::*;

/// Runs `fixture client PROGRAM ARGUMENTS...`.
pub fn run(arguments: impl IntoIterator<Item = String>) -> Result<()> {
    let arguments: Vec<String> = arguments.into_iter().collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().build()?;
    match arguments[..] {
        ["conformance", url] => runtime.block_on(conformance::run(url)),
        ["tour", revision, place, ref rest @ ..] => {
            runtime.block_on(tour::run(revision, place, rest))
        }
        ["browse", url] => runtime.block_on(browser::visit(url.into())),
        ["puppet", address] => puppet::run(address),
        ["repeat", address] => runtime.block_on(repeat::run(address)),
        _ => Err(Error::internal(format!("unknown program {arguments:?}"))),
    }
}
