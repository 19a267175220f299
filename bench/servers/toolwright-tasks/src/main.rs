//! Toolwright's tasks, with room for more of them than it has by default.

use toolwright::prelude::*;
use toolwright_redis::Redis;

/// Add two numbers.
#[tool(task, read_only)]
async fn add(a: f64, b: f64) -> f64 {
    a + b
}

fn main() -> Result<()> {
    let mut server = server!().tool(add).max_tasks(200_000);
    if let Some(url) = workload::setting("redis") {
        server = server.backend(Redis::new(url)?).request_state_key([7; 32]);
    }
    Ok(server.run_stdio()?)
}
