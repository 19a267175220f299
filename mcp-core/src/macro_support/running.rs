//! An author's function as a boxed future, which does nothing until it is polled.
//!
//! Past the box, all code is generic over the return type alone, so that functions share it.

use std::any::Any;

use crate::ctx::{Ctx, on_blocking_pool};
use crate::error::Result;
use crate::sync::BoxFuture;

/// Boxes a future. The compiler quotes this name when the future is not `Send`, so it is the fix.
pub fn drop_what_is_not_send_before_await<F>(future: F) -> BoxFuture<F::Output>
where
    F: Future + Send + 'static,
{
    Box::pin(future)
}

/// Runs a plain function on the blocking pool, for the request of `ctx` if there is one.
pub fn blocking<T: Send + 'static>(
    ctx: Option<&Ctx>,
    work: impl FnOnce() -> T + Send + 'static,
) -> BoxFuture<T> {
    downcast(spawn(ctx.cloned(), Box::new(|| Box::new(work()))))
}

type Erased = Box<dyn Any + Send>;

/// Not generic, since tokio compiles a whole task for each type that it runs.
fn spawn(ctx: Option<Ctx>, work: Box<dyn FnOnce() -> Erased + Send>) -> BoxFuture<Erased> {
    match ctx {
        Some(ctx) => Box::pin(async move { ctx.blocking(work).await }),
        None => Box::pin(on_blocking_pool(work)),
    }
}

fn downcast<T: 'static>(running: BoxFuture<Erased>) -> BoxFuture<T> {
    Box::pin(async { *running.await.downcast().expect("`blocking` boxed a `T`") })
}

/// Polls `running` only after the user's yes.
pub async fn after_confirmation<T>(
    ctx: Ctx,
    question: String,
    running: impl Future<Output = Result<T>>,
) -> Result<T> {
    ctx.require_confirmation(question).await?;
    running.await
}

/// Polls `running` only once the call has become a task.
pub async fn after_start<T>(ctx: Ctx, running: impl Future<Output = Result<T>>) -> Result<T> {
    ctx.start_task().await?;
    running.await
}
