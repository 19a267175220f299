//! Signing in when a request is refused, and keeping that time out of its timeout.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use toolwright_core::internal::lock;

use super::{Connection, OutgoingRequest};
use crate::authorizer::MAX_SIGN_INS;
use crate::error::ClientError;
use crate::settings::RequestOptions;

impl Connection {
    /// Sends a request and waits for the JSON of its result, which is an object.
    pub(crate) async fn request(
        self: &Arc<Self>,
        mut outgoing: OutgoingRequest<'_>,
        options: &RequestOptions,
    ) -> Result<String, ClientError> {
        // An opening has a timeout around it, and a stream that reopens has nobody waiting.
        let is_awaited = !matches!(
            outgoing.method,
            "initialize" | "server/discover" | "subscriptions/listen"
        );
        let mut sign_ins = 0;
        loop {
            match self.request_once(&mut outgoing, options).await {
                Err(error) if is_awaited && sign_ins < MAX_SIGN_INS && self.can_mend(&error) => {
                    tokio::select! {
                        signed_in = self.sign_in(error) => signed_in?,
                        close_reason = self.ended() => return Err(close_reason),
                    }
                    sign_ins += 1;
                }
                outcome => return outcome,
            }
        }
    }

    /// Whether signing in may mend `error`.
    pub(crate) fn can_mend(&self, error: &ClientError) -> bool {
        error.challenge.is_some() && (self.channel.authorizer()).is_some_and(|it| it.can_sign_in())
    }

    /// Gives `refusal` back, unless the request is worth sending again.
    pub(crate) async fn sign_in(&self, refusal: ClientError) -> Result<(), ClientError> {
        let (Some(authorizer), Some(challenge)) = (self.channel.authorizer(), &refusal.challenge)
        else {
            return Err(refusal);
        };
        let start = Instant::now();
        let signed_in = Arc::clone(authorizer).sign_in(*challenge.clone()).await;
        *lock(&self.last_sign_in) = Some(start..Instant::now());
        signed_in?.then_some(()).ok_or(refusal)
    }

    /// The time since `start`, without that of signing in.
    pub(crate) fn elapsed(&self, start: Instant) -> Duration {
        let paused = lock(&self.last_sign_in).clone();
        let paused = paused.map(|paused| paused.end.duration_since(paused.start.max(start)));
        start.elapsed().saturating_sub(paused.unwrap_or_default())
    }
}
