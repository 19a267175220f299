//! A test client's settings.

use std::sync::Arc;

use serde_json::{Value, json};

use super::TestClient;
use crate::dispatch::TransportInfo;
use crate::protocol::client::ClientIdentity;
use crate::protocol::{Revision, tasks};
use crate::server::IntoServer;
use crate::values::{Access, Caller};

/// Sets up a [`TestClient`] that differs from the default.
///
/// ```
/// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
/// use toolwright::Revision;
///
/// /// Name the revision.
/// #[tool(read_only)]
/// async fn spoken(ctx: Ctx) -> String {
///     ctx.revision().to_string()
/// }
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<()> {
/// for &revision in Revision::ALL {
///     let client = TestClient::builder().revision(revision).connect(server!().tool(spoken));
///     assert_eq!(client.call("spoken", json!({})).await?.text(), revision.as_str());
/// }
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use = "finish with `connect`"]
pub struct TestClientBuilder {
    pub(super) identity: ClientIdentity,
    pub(super) is_quiet: bool,
    access: Access,
    /// Set once a header or an extension is.
    #[cfg(feature = "http")]
    request: Option<http::Request<()>>,
}

// The extensions would take these away, but they are only stored here.
impl std::panic::UnwindSafe for TestClientBuilder {}
impl std::panic::RefUnwindSafe for TestClientBuilder {}

impl TestClientBuilder {
    pub(super) fn new() -> Self {
        let identity = ClientIdentity {
            revision: Revision::LATEST,
            info: json!({"name": "test-client", "version": env!("CARGO_PKG_VERSION")}),
            capabilities: json!({
                "elicitation": {"form": {}, "url": {}}, "sampling": {}, "roots": {},
                "extensions": {tasks::EXTENSION: {}},
            }),
            log_level: Some("debug"),
        };
        Self {
            identity,
            is_quiet: false,
            access: Access::Local,
            #[cfg(feature = "http")]
            request: None,
        }
    }

    pub(super) fn transport(&self) -> TransportInfo {
        TransportInfo {
            access: self.access.clone(),
            #[cfg(feature = "http")]
            attachment: (self.request.clone()).map(|request| Arc::new(request.into_parts().0) as _),
            ..TransportInfo::LOCAL
        }
    }

    /// Speaks this revision instead of the newest.
    pub fn revision(mut self, revision: Revision) -> Self {
        self.identity.revision = revision;
        self
    }

    /// Declares these capabilities instead of all. `json!({})` is a host that cannot be asked.
    pub fn capabilities(mut self, capabilities: Value) -> Self {
        self.identity.capabilities = capabilities;
        self
    }

    /// Calls as if over HTTP with a verified token: scopes apply, and internal errors are masked.
    pub fn caller(mut self, caller: Caller) -> Self {
        self.access = Access::Verified(Arc::new(caller));
        self
    }

    /// Adds a header to every request, for `ctx.header(...)`. Needs the feature `http`.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// /// Name the tenant.
    /// #[tool(read_only)]
    /// async fn tenant(ctx: Ctx) -> String {
    ///     ctx.header("x-tenant").unwrap_or("none").into()
    /// }
    ///
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<()> {
    /// let client = TestClient::builder().header("X-Tenant", "acme").connect(server!().tool(tenant));
    /// assert_eq!(client.call("tenant", json!({})).await?.text(), "acme");
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    /// If HTTP does not allow the name or the value.
    #[cfg(feature = "http")]
    #[track_caller]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        let (Ok(key), Ok(value)) = (http::HeaderName::try_from(name), value.try_into()) else {
            panic!("the header {name:?} has a name or a value that HTTP does not allow");
        };
        let request = self.request.get_or_insert_default();
        request.headers_mut().append(key, value);
        self
    }

    /// Attaches a value to every request, as a layer would, for `ctx.extension()`. Needs the
    /// feature `http`.
    ///
    /// A [`Caller`] is also the request's caller, as it is on HTTP.
    ///
    /// ```
    /// # use toolwright::{prelude::*, serde_json::json, testing::TestClient, tokio};
    /// #[derive(Clone)]
    /// struct Quota(u32);
    ///
    /// /// Say how many calls are left.
    /// #[tool(read_only)]
    /// async fn left(ctx: Ctx) -> u32 {
    ///     ctx.extension::<Quota>().map_or(0, |quota| quota.0)
    /// }
    ///
    /// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<()> {
    /// let client = TestClient::builder().extension(Quota(7)).connect(server!().tool(left));
    /// assert_eq!(client.call("left", json!({})).await?.text(), "7");
    /// # Ok(()) }
    /// ```
    #[cfg(feature = "http")]
    pub fn extension<T: Clone + Send + Sync + 'static>(mut self, value: T) -> Self {
        if let Some(caller) = (&value as &dyn std::any::Any).downcast_ref::<Caller>() {
            self = self.caller(caller.clone());
        }
        let request = self.request.get_or_insert_default();
        request.extensions_mut().insert(value);
        self
    }

    /// Asks for no progress, and sets no log level.
    pub fn quiet(mut self) -> Self {
        self.is_quiet = true;
        self.identity.log_level = None;
        self
    }

    /// Connects, and starts the server's `on_start` work.
    ///
    /// # Panics
    /// If the server does not build, or there is no runtime.
    #[track_caller]
    pub fn connect(self, server: impl IntoServer) -> TestClient {
        match server.into_server() {
            Ok(server) => TestClient::open(&server, self),
            Err(error) => panic!("the server does not build: {error}"),
        }
    }
}
