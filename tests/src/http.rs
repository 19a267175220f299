//! Running a test server on HTTP.

use std::net::TcpListener;

use toolwright::http::Http;
use toolwright::prelude::*;
use toolwright::redis::Redis;

/// Serves on `address`, or on any free port of loopback, and prints the URL on stdout.
///
/// Replicas are given one `TOOLWRIGHT_STATE_KEY`, and may be given one `TOOLWRIGHT_REDIS_URL`.
pub fn run(mut server: ServerBuilder, address: Option<String>) -> Result<()> {
    if let Ok(key) = std::env::var("TOOLWRIGHT_STATE_KEY") {
        server = server.request_state_key(key);
    }
    if let Ok(url) = std::env::var("TOOLWRIGHT_REDIS_URL") {
        server = server.backend(Redis::new(url)?);
    }
    run_built(server.build()?, address)
}

/// [`run`], for a server that is built already.
pub fn run_built(server: Server, address: Option<String>) -> Result<()> {
    let http = Http::new(server);
    let listener = TcpListener::bind(address.as_deref().unwrap_or("127.0.0.1:0"))?;
    println!("http://{}/mcp", listener.local_addr()?);
    Ok(http.run_on(listener)?)
}
