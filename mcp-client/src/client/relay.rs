//! What the hub and the command use to pass JSON on as it was written. None of it is stable.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::time::{sleep, timeout};
use toolwright_core::internal::relay::Onward;
use toolwright_core::internal::wire;

use super::{Client, ClientBuilder};
use crate::error::ClientError;
use crate::request::Request;

/// How long a server has to ask for the roots that it was told have changed.
const ROOTS_WAIT: Duration = Duration::from_secs(5);
/// Nothing tells when a server has acted on its roots, and some look at the disk first.
const ROOTS_SETTLING: Duration = Duration::from_millis(250);

impl ClientBuilder {
    /// Makes [`Client::share_roots`] work.
    #[doc(hidden)]
    pub fn keeping_roots(mut self) -> Self {
        self.0.kept_roots = Some(Arc::default());
        self
    }
}

impl Client {
    /// A request that is followed through its questions and its task to the JSON of its result.
    #[doc(hidden)]
    pub fn request_text(&self, method: &str, params: Value) -> Request<String> {
        self.new_request(method, params, |json, _| Ok(json))
    }

    /// The same for another client's request. What `own` has replaces its parameters.
    #[doc(hidden)]
    pub fn relay(&self, method: &str, own: Value, onward: &Arc<Onward>) -> Request<String> {
        self.request_text(method, own).on_behalf(Arc::clone(onward))
    }

    /// The JSON of the array under `key` in each page of a list.
    #[doc(hidden)]
    pub async fn pages(&self, method: &str, key: &str) -> Result<Vec<String>, ClientError> {
        self.session.pages(method, key, None).await
    }

    /// Whether the two are clones.
    #[doc(hidden)]
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.session, &other.session)
    }

    /// Whether the server has asked for roots outside any call.
    #[doc(hidden)]
    pub fn wants_roots(&self) -> bool {
        let kept = &self.session.connection.settings.kept_roots;
        kept.as_ref().is_some_and(|kept| kept.is_wanted())
    }

    /// Sets the result of `roots/list`. If it is new, waits for the server to take it in.
    #[doc(hidden)]
    pub async fn share_roots(&self, roots: Value) {
        let (session, connection) = (Arc::clone(&self.session), &self.session.connection);
        // On a task of its own, so that a caller who gives up leaves the server not half told.
        let sharing = connection.runtime.spawn(async move {
            let kept = session.connection.settings.kept_roots.as_ref()?;
            let _alone = kept.updating.lock().await;
            kept.set(&roots).then_some(())?;
            let answered = kept.answered.notified();
            let changed = wire::notification("notifications/roots/list_changed", &Value::Null);
            let asked_again = async {
                session.connection.send(changed).await.ok()?;
                answered.await;
                session.send_optional("ping", Value::Null).await;
                Some(())
            };
            timeout(ROOTS_WAIT, asked_again).await.ok()??;
            sleep(ROOTS_SETTLING).await;
            Some(())
        });
        _ = sharing.await;
    }
}
