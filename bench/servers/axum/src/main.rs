//! The floor on HTTP: one axum handler that adds, and checks no header.

use axum::body::Bytes;
use axum::http::{HeaderValue, StatusCode, header::CONTENT_TYPE};
use axum::response::IntoResponse;
use axum::{Router, routing::post};
use serde::Deserialize;
use workload::Add;

#[derive(Deserialize)]
struct Request {
    id: u64,
    params: Params,
}

#[derive(Deserialize)]
struct Params {
    arguments: Add,
}

async fn add(body: Bytes) -> Result<impl IntoResponse, StatusCode> {
    let Request { id, params } = serde_json::from_slice(&body).or(Err(StatusCode::BAD_REQUEST))?;
    let sum = params.arguments.a + params.arguments.b;
    let reply = format!(
        r#"{{"jsonrpc":"2.0","id":{id},"result":{{"resultType":"complete","content":[{{"type":"text","text":"{sum}"}}],"isError":false}}}}"#
    );
    Ok((
        [(CONTENT_TYPE, HeaderValue::from_static("application/json"))],
        reply,
    ))
}

fn main() -> std::io::Result<()> {
    workload::exit_with_the_input();
    workload::runtime()?.block_on(async {
        let listener = tokio::net::TcpListener::bind(workload::ADDRESS).await?;
        axum::serve(listener, Router::new().route("/mcp", post(add))).await
    })
}
