//! Toolwright on HTTP, with its default settings.

use toolwright::prelude::*;

/// Add two numbers.
#[tool]
async fn add(a: f64, b: f64) -> f64 {
    a + b
}

fn main() -> Result<()> {
    workload::exit_with_the_input();
    server!().tool(add).run_http(workload::ADDRESS)?;
    Ok(())
}
