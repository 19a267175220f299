//! What a handler says before its result: progress, log messages and questions.

use std::sync::Arc;

use serde_json::Value;

use super::Ctx;
use crate::sealed::Sealed;
use crate::values::{AskError, Capability, LogLevel};

/// A number that progress is counted in: any integer or float.
pub trait Amount: Copy + Send + Sealed {
    #[doc(hidden)]
    fn to_f64(self) -> f64;
}

macro_rules! amounts {
    ($($number:ty)*) => {$(
        impl Sealed for $number {}

        impl Amount for $number {
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}
amounts!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

impl Ctx {
    /// Reports progress, if the client asked for it.
    ///
    /// Call it as often as you like: at most one report goes out in 20 ms, but always the first
    /// and the last. One whose `done` has not grown is left out, as the protocol demands.
    /// Before 2026-07-28 the reply keeps the same distance from the last report.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// /// Import files.
    /// #[tool]
    /// async fn import(ctx: Ctx, files: Vec<String>) {
    ///     for (done, file) in files.iter().enumerate() {
    ///         ctx.progress(done, Some(files.len()), file).await;
    ///     }
    /// }
    ///
    /// let client = TestClient::new(server!().tool(import));
    /// client.call("import", json!({"files": ["a.csv"]})).await?;
    /// assert_eq!(client.notification("notifications/progress").await["message"], "a.csv");
    /// # Ok(()) }
    /// ```
    pub async fn progress<N: Amount>(&self, done: N, total: Option<N>, message: impl AsRef<str>) {
        self.blocking_progress(done, total, message);
        // A loop that awaits nothing else can still be cancelled.
        tokio::task::coop::consume_budget().await;
    }

    /// [`progress`](Self::progress), for a plain `fn`.
    ///
    /// ```
    /// # use toolwright::prelude::*;
    /// /// Read files.
    /// #[tool(read_only)]
    /// fn read_all(ctx: Ctx, files: Vec<String>) -> Result<()> {
    ///     for (done, file) in files.iter().enumerate() {
    ///         ctx.blocking_progress(done, Some(files.len()), file);
    ///         std::fs::read(file)?;
    ///     }
    ///     Ok(())
    /// }
    /// ```
    pub fn blocking_progress<N: Amount>(
        &self,
        done: N,
        total: Option<N>,
        message: impl AsRef<str>,
    ) {
        let (done, total) = (done.to_f64(), total.map(N::to_f64));
        if done.is_finite() {
            let total = total.filter(|total| total.is_finite());
            Arc::clone(&self.sink).progress(done, total, message.as_ref());
        }
    }

    /// Sends the client a log message, if it wants this level. Waits while it is not reading.
    ///
    /// A 2026-07-28 client gets only what its request asked for. A handshake client gets `Info`
    /// and above until it sets a level. The protocol deprecates this: prefer `tracing`.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// use toolwright::LogLevel;
    ///
    /// /// Tidy up.
    /// #[tool]
    /// async fn tidy(ctx: Ctx) {
    ///     ctx.log(LogLevel::Warning, "the disk is nearly full").await;
    /// }
    ///
    /// let client = TestClient::new(server!().tool(tidy));
    /// client.call("tidy", json!({})).await?;
    /// assert_eq!(client.notification("notifications/message").await["level"], "warning");
    /// # Ok(()) }
    /// ```
    pub async fn log(&self, level: LogLevel, data: impl Into<Value>) {
        if self.context().log_level.is_some_and(|least| level >= least) {
            Arc::clone(&self.sink).log(level, data.into()).await;
        }
        tokio::task::coop::consume_budget().await;
    }

    /// Fails unless the client takes this kind of question.
    pub(crate) fn require(&self, kind: Capability) -> Result<(), AskError> {
        if !self.client().supports(kind) {
            self.context().questions().missing = Some(kind);
            return Err(AskError::Unsupported(kind));
        }
        Ok(())
    }
}
