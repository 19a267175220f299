//! Running a handler to its outcome. Nothing here knows of requests, revisions or bytes.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use crate::ctx::Context;
use crate::error::Result;
use crate::sync::contain;

/// How a call ended.
pub(crate) enum Outcome<T> {
    Returned(Result<T>),
    /// The panic hook has put its text on stderr, which is the only place for it.
    Panicked,
    /// Its sink has stopped it at a question. An error in its place could have been swallowed.
    Suspended,
    Cancelled,
}

/// Runs the future that `start` makes. It is dropped before the outcome is given.
pub(crate) async fn run<T, F>(context: &Context, start: impl FnOnce() -> F) -> Outcome<T>
where
    F: Future<Output = Result<T>>,
{
    if context.is_over() {
        return Outcome::Cancelled;
    }
    let (mut handler, mut interrupted) = (pin!(contain(start)), pin!(context.interrupted()));
    let outcome = poll_fn(|task| {
        if context.is_over() {
            return Poll::Ready(Outcome::Cancelled);
        }
        let running = handler.as_mut().as_pin_mut();
        match running.and_then(|running| contain(|| running.poll(task))) {
            None => Poll::Ready(Outcome::Panicked),
            Some(Poll::Ready(result)) => Poll::Ready(Outcome::Returned(result)),
            Some(Poll::Pending) => {
                interrupted
                    .as_mut()
                    .poll(task)
                    .map(|()| match context.is_over() {
                        true => Outcome::Cancelled,
                        false => Outcome::Suspended,
                    })
            }
        }
    })
    .await;
    // The handler's destructors are the author's code too.
    contain(|| handler.set(None));
    outcome
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use serde_json::{Value, json};

    use super::*;
    use crate::ctx::{Ctx, Handshake, Sink, Texts};
    use crate::server::Server;
    use crate::sync::BoxFuture;
    use crate::tool::{Call, Tool};
    use crate::values::{Ask, AskError};

    struct Recorder {
        context: Context,
        events: Mutex<Vec<String>>,
    }

    impl Sink for Recorder {
        fn context(&self) -> &Context {
            &self.context
        }

        fn progress(self: Arc<Self>, _: f64, _: Option<f64>, message: &str) {
            self.events.lock().unwrap().push(message.into());
        }

        fn ask(self: Arc<Self>, ask: Ask) -> BoxFuture<Result<Value, AskError>> {
            let message = ask.params["message"].as_str().unwrap();
            self.events.lock().unwrap().push(message.into());
            Box::pin(async { Ok(json!({"action": "accept", "content": {"confirm": true}})) })
        }
    }

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Import {
        folder: String,
    }

    #[test]
    fn a_tool_runs_to_its_outcome_with_no_request_behind_it() {
        let tool = Tool::builder("import").handler(|ctx: Ctx, Import { folder }| async move {
            ctx.progress(1, None, "reading").await;
            let is_wanted = ctx.confirm("Overwrite?").await?;
            Ok(format!("{folder}: {is_wanted}"))
        });
        let context = Context {
            texts: Texts::new("import", r#"{"folder":"photos"}"#, None),
            handshake: Some(Arc::new(Handshake {
                info: "{}".into(),
                capabilities: r#"{"elicitation":{}}"#.into(),
            })),
            ..Context::new(Server::builder("test", "1").build().unwrap())
        };
        let events = Mutex::default();
        let sink = Arc::new(Recorder { context, events });

        let start = || Call::start(Ctx::new(sink.clone()), Arc::new(tool));
        let runtime = tokio::runtime::Builder::new_current_thread().build();
        let outcome = runtime.unwrap().block_on(run(&sink.context, start));

        assert!(
            matches!(outcome, Outcome::Returned(Ok(output)) if output.text() == "photos: true")
        );
        assert_eq!(*sink.events.lock().unwrap(), ["reading", "Overwrite?"]);
    }
}
