//! Tasks. Each behaviour is tried in memory, and on two replicas with Valkey.

/// Makes two tests of each function.
macro_rules! on_both_stores {
    ($(async fn $name:ident($store:ident: Store) $body:block)*) => {$(
        mod $name {
            use super::*;

            async fn test($store: Store) $body

            #[tokio::test]
            async fn memory() {
                crate::http::client::in_time(test(Store::Memory)).await;
            }

            #[cfg(unix)]
            #[tokio::test]
            #[ignore = "needs valkey-server"]
            async fn valkey() {
                let store = Store::Valkey(crate::replicas::valkey::Valkey::start());
                crate::http::client::in_time(test(store)).await;
            }
        }
    )*};
}

mod features;
pub mod lab;
mod life;
mod limits;
mod polling;
mod questions;
mod transports;

use serde_json::{Value, json};
use toolwright::prelude::*;
use toolwright::testing::{TestClient, TestClientBuilder};
use toolwright::{Outcome, Revision};

use crate::http::served::eventually;
use lab::{Lab, Tasking as _};

pub enum Store {
    Memory,
    #[cfg(unix)]
    Valkey(crate::replicas::valkey::Valkey),
}

impl Store {
    /// Two replicas of the lab's server. In memory they are one.
    fn replicas(
        &self,
        lab: &Lab,
        settings: impl Fn(ServerBuilder) -> ServerBuilder,
    ) -> [Server; 2] {
        let server = || settings(lab.server());
        match self {
            Self::Memory => std::array::repeat(server().build().unwrap()),
            #[cfg(unix)]
            Self::Valkey(valkey) => [(); 2].map(|()| {
                let server = server().backend(valkey.backend());
                server.request_state_key([7; 32]).build().unwrap()
            }),
        }
    }

    /// A client of each replica.
    fn clients(&self, settings: impl Fn(ServerBuilder) -> ServerBuilder) -> (Lab, [TestClient; 2]) {
        let lab = Lab::default();
        let clients = self.replicas(&lab, settings).map(TestClient::new);
        (lab, clients)
    }
}

/// A client of this revision that can be asked, and does not declare tasks.
fn without_tasks(revision: Revision) -> TestClientBuilder {
    let capabilities = json!({"elicitation": {"form": {}}});
    TestClient::builder()
        .revision(revision)
        .capabilities(capabilities)
}
