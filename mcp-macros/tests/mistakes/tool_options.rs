use toolwright::prelude::*;

/// Misspelt.
#[tool(readonly, tilte = "One")]
async fn one() {}

/// Unknown, and repeated.
#[tool(cached, strict, strict)]
async fn two() {}

/// Values of the wrong kind.
#[tool(read_only = true, title, name = three)]
async fn three() {}

/// Not a duration.
#[tool(timeout = "soon")]
async fn four() {}

/// A duration with no unit.
#[tool(timeout = 30)]
async fn five() {}

#[tool("Add numbers")]
async fn six() {}

/// Nested, as in other crates.
#[tool(annotations(read_only_hint = true))]
async fn seven() {}

/// Not a kind of task.
#[tool(task = "optional")]
async fn eight() {}

/// A start with no task.
#[tool(manual_start)]
async fn nine() {}

fn main() {
    let _ = server!().tool(eight).tool(nine);
    let _ = server!().tool(one).tool(two).tool(three).tool(four).tool(five).tool(six).tool(seven);
}
