//! rmcp's Streamable HTTP server at its best: no sessions, plain JSON replies, and one router
//! shared by the handlers that it makes for each request.

use std::sync::{Arc, LazyLock};

use rmcp::handler::server::{router::tool::ToolRouter, wrapper::Parameters};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ServerHandler, tool, tool_handler, tool_router};
use workload::Add;

static ROUTER: LazyLock<ToolRouter<Adder>> = LazyLock::new(Adder::tool_router);

struct Adder;

#[tool_router]
impl Adder {
    /// Add two numbers.
    #[tool]
    fn add(&self, Parameters(Add { a, b }): Parameters<Add>) -> String {
        (a + b).to_string()
    }
}

#[tool_handler(router = ROUTER)]
impl ServerHandler for Adder {}

fn main() -> std::io::Result<()> {
    workload::exit_with_the_input();
    workload::runtime()?.block_on(async {
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_sse_keep_alive(None);
        let sessions = Arc::new(NeverSessionManager::default());
        let service = StreamableHttpService::new(|| Ok(Adder), sessions, config);
        let listener = tokio::net::TcpListener::bind(workload::ADDRESS).await?;
        axum::serve(listener, axum::Router::new().route_service("/mcp", service)).await
    })
}
