//! Promises of the public API that a change could break without any other test noticing.

use std::fmt::Debug;

use toolwright::client::{self, HostConfig, Transport};
use toolwright::http::{self, Authorization, Http, TokenError, Verifier};
use toolwright::prelude::*;
use toolwright::serde_json::json;
use toolwright::testing::{self, TestClient};
use toolwright::{Caller, lint};

macro_rules! implement {
    ($bounds:tt for $($type:ty),* $(,)?) => {
        const _: () = {
            implement!(@check $bounds);
            $(check::<$type>();)*
        };
    };
    (@check [$($bound:tt)*]) => {
        const fn check<T: $($bound)*>() {}
    };
}

mod traits {
    use toolwright::*;

    use super::{Debug, client, http, lint, testing};

    implement!([Debug + Send + Sync + Clone] for
        Answer<()>, Cache, Call, Caller, Capability, ClientInfo, Content, Ctx, Icon, InternalErrors,
        LogLevel, NoArguments, Partial, PromptMessage, Prompts<'_>, RateLimit, ResourceContents,
        ResourceLink, Resources<'_>, Revision, Root, Sampled, Sampling, Server, State<()>, Timeout,
        ToolOutput, Tools<'_>, TraceContext, Unconfirmed, lint::Finding, lint::Severity,
        http::Authorization, http::Http,
        client::Approval, client::Client, client::ClientBuilder, client::Direction,
        client::ErrorKind, client::Event, client::Host, client::HostBuilder, client::HostConfig,
        client::HostEvent, client::HostTool, client::LogMessage, client::Progress,
        client::PromptInfo, client::Question, client::Reply, client::ResourceInfo,
        client::OAuth, client::TokenFolder,
        client::ServerStatus, client::Shutdown, client::ToolInfo, client::Transport,
    );
    implement!([Debug + Send + Sync] for
        Error, Prompt, PromptBuilder, Resource, ResourceBuilder, Tool, ToolBuilder,
        testing::TestClient, testing::TestClientBuilder, http::Jwt, client::Request<()>,
    );
    implement!([Debug + Send + Sync + Clone] for AppPermission, ProtocolExtension, Skill, SkillError);
    implement!([Debug + Send + Sync] for App);
    implement!([Debug + Send] for Question<()>, ServerBuilder, http::Body, client::HostCall);
    implement!([std::error::Error + Send + Sync + 'static] for
        AskError, BuildError, RpcError, ServeError, http::SetupError, http::TokenError,
        client::ClientError, client::ConfigError, client::HostError,
    );
}

#[test]
fn debug_shows_no_secret() {
    const SECRET: &str = "hunter2-hunter2-hunter2-hunter2-hunter2";

    #[derive(Debug)]
    struct OneToken(&'static str);

    impl Verifier for OneToken {
        async fn verify(&self, token: &str) -> Result<Caller, TokenError> {
            let caller = (token == self.0).then(|| Caller::new("ann"));
            caller.ok_or_else(|| TokenError::invalid("unknown"))
        }
    }

    let builder = || server!().request_state_key(SECRET).state(SECRET);
    let caller = Caller::new("ann").with_claims(json!({"upstream": SECRET}));
    let (url, issuer) = ("http://127.0.0.1/mcp", "http://127.0.0.1");
    let authorization = Authorization::new(url, issuer, OneToken(SECRET)).unwrap();
    let command = Transport::command("a").arg(SECRET).env("KEY", SECRET);
    let remote = Transport::url(format!("http://u:{SECRET}@127.0.0.1/{SECRET}?key={SECRET}"));
    let config = HostConfig::new()
        .server("command", command)
        .server("remote", remote.header("Authorization", SECRET));

    let holders: [&dyn Debug; _] = [
        &builder(),
        &builder().build().unwrap(),
        &Http::new(builder().build().unwrap()).authorization(authorization.clone()),
        &authorization,
        &TestClient::builder().caller(caller.clone()),
        &caller,
        &config,
        &client::OAuth::new()
            .client_secret(SECRET)
            .private_key(SECRET),
    ];
    for shown in holders.map(|holder| format!("{holder:?}")) {
        assert!(!shown.contains("hunter2"), "{shown}");
    }
}

#[tokio::test]
async fn the_errors_of_the_sdk_pass_through_anyhow() {
    /// Read a state that the server may lack.
    #[tool]
    async fn count(ctx: Ctx) -> anyhow::Result<ToolOutput> {
        Ok(ToolOutput::default().with_structured(&json!({"count": *ctx.state::<u8>()?}))?)
    }

    let client = TestClient::new(server!().state(7_u8).tool(count));
    let output = client.call("count", json!({})).await.unwrap();
    assert_eq!(output.structured(), Some(json!({"count": 7})));

    let client = TestClient::new(server!().tool(count));
    let error = client.call("count", json!({})).await.unwrap_err();
    assert!(error.to_string().contains("needs `State<u8>`"), "{error}");
}
