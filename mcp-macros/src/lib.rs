//! The attribute macros of [Toolwright](https://docs.rs/toolwright). Depend on `toolwright`.
//!
//! Each macro parses, checks, then generates, and reports every mistake at once. The generated
//! code only calls the builders of `toolwright-core`.

mod arguments;
mod confirm;
mod data;
mod entry;
mod errors;
mod fields;
mod flatten;
mod function;
mod generate;
mod limits;
mod marks;
mod method;
mod options;
mod parameter;
mod syntax;
mod tokens;
mod toolset;

use proc_macro::TokenStream;

use options::Kind;

/// Makes a function a tool. Its doc comment is the description, and its parameters are the
/// arguments, except for `State<T>` and `Ctx`.
///
/// ```
/// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
/// # #[tokio::main] async fn main() -> Result<()> {
/// /// Repeat a word.
/// #[tool(read_only)]
/// async fn repeat(
///     /// The word to repeat.
///     word: String,
///     #[arg(default = 2, range = 1..=10)] times: usize,
/// ) -> String {
///     word.repeat(times)
/// }
///
/// let client = TestClient::new(server!().tool(repeat));
/// assert_eq!(client.call("repeat", json!({"word": "ha"})).await?.text(), "haha");
/// assert!(client.call("repeat", json!({"word": "ha", "times": 50})).await?.is_error());
/// # Ok(()) }
/// ```
///
/// | Option | Meaning |
/// | --- | --- |
/// | `name = "..."`, `title = "..."`, `description = "..."` | What the tool is listed as. The description may be any constant expression |
/// | `read_only`, `destructive`, `additive`, `idempotent`, `closed_world` | Hints for the host |
/// | `timeout = "30s"` | Fail a call that runs longer (`ms`, `s`, `m` or `h`) |
/// | `strict` | Take arguments only exactly as the schema has them |
/// | `confirm = "Book {name}?"` | Run only after the user's yes |
/// | `task`, `task = "required"` | Run as a task, which outlives its request |
/// | `manual_start` | Begin the task only at `ctx.start_task()` |
/// | `scope = "..."` | OAuth scopes that a caller over HTTP needs |
/// | `app = "ui://..."` | The page that hosts show with its result |
/// | `app_only` | Keep it from the model, for pages to call |
/// | `crate = "..."` | The path of `toolwright`, if it is renamed |
///
/// | `#[arg(...)]` on a parameter | Meaning |
/// | --- | --- |
/// | `default`, `default = EXPR` | The value when it is absent |
/// | `range = A..=B`, `length = A..=B`, `pattern = "..."` | Limits, advertised and enforced |
/// | `rename = "..."` | The argument's name |
/// | `flatten` | A struct's fields become the arguments |
/// | `header = "..."` | Mirror it into an HTTP header |
///
/// `#[serde(...)]` and `#[schemars(...)]` on a parameter pass through.
#[proc_macro_attribute]
pub fn tool(options: TokenStream, function: TokenStream) -> TokenStream {
    generate::expand(Kind::Tool, options.into(), function.into()).into()
}

/// Makes a function a resource. Its parameters are the variables of its URI.
///
/// ```
/// # use toolwright::{prelude::*, testing::TestClient, tokio};
/// # #[tokio::main] async fn main() -> Result<()> {
/// /// The square of a number.
/// #[resource(uri = "square://{number}", mime_type = "text/plain")]
/// async fn square(number: u8) -> String {
///     u32::from(number).pow(2).to_string()
/// }
///
/// let client = TestClient::new(server!().resource(square));
/// assert_eq!(client.read("square://12").await?[0].as_text(), Some("144"));
/// # Ok(()) }
/// ```
///
/// | Option | Meaning |
/// | --- | --- |
/// | `uri = "note://{id}"` | A fixed URI or a template; required |
/// | `name = "..."`, `title = "..."`, `description = "..."`, `mime_type = "..."` | What it is listed as |
/// | `list = FUNCTION` | An `async fn(Ctx) -> Result<Vec<ResourceLink>>` that lists what a template holds |
/// | `crate = "..."` | The path of `toolwright`, if it is renamed |
///
/// Parameters take `#[arg(...)]` as a tool's do, and `complete = FUNCTION`: an
/// `async fn(Ctx, Partial) -> Result<Vec<String>>` that suggests values.
#[proc_macro_attribute]
pub fn resource(options: TokenStream, function: TokenStream) -> TokenStream {
    generate::expand(Kind::Resource, options.into(), function.into()).into()
}

/// Makes a function a prompt. Its options are `name`, `title`, `description` and `crate`.
///
/// Parameters take `#[arg(...)]` as a tool's do, and `complete = FUNCTION`: an
/// `async fn(Ctx, Partial) -> Result<Vec<String>>` that suggests values.
///
/// ```
/// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
/// # #[tokio::main] async fn main() -> Result<()> {
/// /// Plan a day out.
/// #[prompt]
/// async fn plan(city: String) -> String {
///     format!("Plan a day in {city}.")
/// }
///
/// let client = TestClient::new(server!().prompt(plan));
/// let messages = client.prompt("plan", json!({"city": "Harbin"})).await?;
/// assert_eq!(messages, [PromptMessage::user("Plan a day in Harbin.")]);
/// # Ok(()) }
/// ```
#[proc_macro_attribute]
pub fn prompt(options: TokenStream, function: TokenStream) -> TokenStream {
    generate::expand(Kind::Prompt, options.into(), function.into()).into()
}

/// Serves the methods of an impl: those under [`#[tool]`](macro@tool),
/// [`#[resource]`](macro@resource) or [`#[prompt]`](macro@prompt).
///
/// They take `&self` or `self: Arc<Self>`, have every option of a free function, and stay ordinary
/// methods. A plain `fn` is served on the blocking pool. `list` and `complete` may name a method,
/// as in `list = Self::newest`. The impl may be generic.
///
/// ```
/// use std::sync::Arc;
/// use std::sync::atomic::{AtomicU64, Ordering};
/// use toolwright::prelude::*;
///
/// struct Counter(AtomicU64);
///
/// #[toolwright::toolset]
/// impl Counter {
///     /// Add to the counter, and give its new value.
///     #[tool(additive)]
///     async fn increment(&self, by: u64) -> u64 {
///         self.0.fetch_add(by, Ordering::Relaxed) + by
///     }
/// }
///
/// #[toolwright::toolset(name = admin)]
/// impl Counter {
///     /// Set the counter to zero.
///     #[tool(destructive)]
///     async fn reset(&self) {
///         self.0.store(0, Ordering::Relaxed);
///     }
/// }
///
/// let counter = Arc::new(Counter(AtomicU64::new(0)));
/// let server = server!().toolset(counter.clone()).merge(Counter::admin(counter)).build()?;
/// assert_eq!(server.tools().names(), ["increment", "reset"]);
/// # Ok::<(), Error>(())
/// ```
///
/// | Option | Meaning |
/// | --- | --- |
/// | `name = admin` | For each impl of a type after the first: generates `fn admin(self: Arc<Self>) -> ServerBuilder`, to pass to `merge` |
/// | `crate = "..."` | The path of `toolwright`, if it is renamed |
#[proc_macro_attribute]
pub fn toolset(options: TokenStream, item: TokenStream) -> TokenStream {
    toolset::expand(options.into(), item.into()).into()
}

/// Derives `Serialize`, `Deserialize` and `JsonSchema`, with no dependency on serde or schemars.
///
/// `data(input)` leaves out `Serialize`, and `data(output)` leaves out `Deserialize`.
/// `crate = "..."` gives the path of `toolwright`, if it is renamed.
///
/// ```
/// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
/// # #[tokio::main] async fn main() -> Result<()> {
/// #[toolwright::data]
/// struct Point { x: i32, y: i32 }
///
/// /// Mirror a point on the diagonal.
/// #[tool(read_only)]
/// async fn mirror(point: Point) -> Point {
///     Point { x: point.y, y: point.x }
/// }
///
/// let client = TestClient::new(server!().tool(mirror));
/// let output = client.call("mirror", json!({"point": {"x": 1, "y": 2}})).await?;
/// assert_eq!(output.structured(), Some(json!({"x": 2, "y": 1})));
/// # Ok(()) }
/// ```
#[proc_macro_attribute]
pub fn data(options: TokenStream, item: TokenStream) -> TokenStream {
    data::expand(options.into(), item.into()).into()
}
