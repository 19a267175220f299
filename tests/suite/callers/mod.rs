//! One server for several people: who they are, what each sees, and what each may use.

mod fairness;
mod finished;
mod hidden;
mod identity;
mod visibility;

use toolwright::http::Http;
use toolwright::prelude::*;
use toolwright::testing::TestClient;
use toolwright::{Caller, Revision};

use crate::http::served::{Served, behind_a_layer};

const ERAS: [Revision; 2] = [Revision::V2025_11_25, Revision::LATEST];

fn signed_in(server: ServerBuilder) -> Served {
    behind_a_layer(Http::new(server.build().unwrap()))
}

fn connect(server: &Server, revision: Revision, subject: &str) -> TestClient {
    let builder = TestClient::builder().revision(revision);
    builder.caller(Caller::new(subject)).connect(server)
}

fn subject(ctx: &Ctx) -> &str {
    ctx.caller().map_or("", Caller::subject)
}
