//! The client that the official conformance suite starts for each scenario.
//!
//! It finds the era, and uses all that is offered. A scenario tells it only which credentials it has.

use serde_json::{Value, json};
use toolwright::client::{Client, OAuth, Question, Reply, ToolInfo, Transport};
use toolwright::{Capability, Result};

pub(super) async fn run(url: &str) -> Result<()> {
    let context = std::env::var("MCP_CONFORMANCE_CONTEXT").unwrap_or("{}".into());
    let context: Value = context.parse()?;
    let client = Client::builder()
        .capabilities(json!({"elicitation": {}, "sampling": {}, "roots": {}}))
        .on_question(answer)
        .connect(Transport::url(url).oauth(oauth(&context)))
        .await?;
    let tools = client.tools().await?;
    for tool in &tools {
        let mut given = context["toolCalls"].as_array().into_iter().flatten();
        let given = given.find(|call| call["name"] == tool.name());
        let arguments = given.map_or_else(|| make_up(tool), |call| call["arguments"].clone());
        // Some scenarios list a tool that they do not serve. Their checks say what had to happen.
        if let Err(error) = client.call(tool.name(), arguments).await {
            if error.rpc().is_none() {
                return Err(error.into());
            }
            eprintln!("{}: {error}", tool.name());
        }
    }
    if client.server_capabilities()["resources"].is_object() {
        for resource in client.resources().await? {
            client.read(resource.uri()).await?;
        }
    }
    if client.server_capabilities()["prompts"].is_object() {
        for prompt in client.prompts().await? {
            client.prompt(prompt.name(), json!({})).await?;
        }
    }
    client.close().await;
    Ok(())
}

fn oauth(context: &Value) -> OAuth {
    let mut oauth = OAuth::new()
        .browser(|url| _ = tokio::spawn(super::browser::visit(url.into())))
        .client_metadata_url("https://conformance-test.local/client-metadata.json");
    let given = |key: &str| context[key].as_str().into_iter();
    oauth = given("client_id").fold(oauth, OAuth::client_id);
    oauth = given("client_secret").fold(oauth, OAuth::client_secret);
    oauth = given("private_key_pem").fold(oauth, OAuth::private_key);
    oauth = given("issuer").fold(oauth, OAuth::issuer);
    match given("name").any(|name| name.contains("client-credentials")) {
        true => oauth.client_credentials(),
        false => oauth,
    }
}

async fn answer(question: Question) -> Reply {
    match question.kind() {
        Capability::Forms => Reply::accept(json!({})),
        _ => Reply::cancel(),
    }
}

fn make_up(tool: &ToolInfo) -> Value {
    let properties = tool.input_schema()["properties"].as_object();
    let value = |(name, schema): (&String, &Value)| match schema["type"].as_str()? {
        "number" | "integer" => Some((name.clone(), json!(2))),
        "string" => Some((name.clone(), json!("text"))),
        _ => None,
    };
    properties.into_iter().flatten().filter_map(value).collect()
}
