use toolwright::{App, AppPermission, Caller, NoArguments, Resource, lint};

use super::*;

const ID: &str = "io.modelcontextprotocol/ui";
const PAGE: &str = "ui://sales/chart";
const TYPE: &str = "text/html;profile=mcp-app";

/// This month's sales.
#[tool(read_only, app = "ui://sales/chart")]
async fn sales() -> u32 {
    7
}

/// The figures behind the chart.
#[tool(read_only, app_only)]
async fn figures() -> u32 {
    8
}

fn shop(html: &str) -> ServerBuilder {
    server!()
        .tool(sales)
        .tool(figures)
        .app(App::new(PAGE, html))
}

fn host_with_apps(revision: Revision, server: impl IntoServer) -> TestClient {
    let builder = TestClient::builder().revision(revision);
    let capabilities = json!({"extensions": {ID: {"mimeTypes": [TYPE]}}});
    builder.capabilities(capabilities).connect(server)
}

async fn page_of(client: &TestClient, tool: &str) -> String {
    let tools = client.tools().await.unwrap();
    let meta = &tools.iter().find(|it| it["name"] == tool).unwrap()["_meta"];
    assert_eq!(meta["ui"]["resourceUri"], meta["ui/resourceUri"]);
    let uri = meta["ui/resourceUri"].as_str().unwrap();
    let page = client.read(uri).await.unwrap().remove(0);
    assert_eq!((page.uri(), page.mime_type()), (uri, Some(TYPE)));
    page.as_text().unwrap().into()
}

async fn uris(client: &TestClient) -> Value {
    column(&client.resources().await.unwrap(), "/uri")
}

#[tokio::test]
async fn a_tool_links_to_its_page_and_keeps_its_result() {
    for revision in WITH_FORMS {
        let with_apps = host_with_apps(revision, shop("<p>图表"));
        for client in [with_apps, connect(revision, shop("<p>图表"))] {
            assert_eq!(page_of(&client, "sales").await, "<p>图表");
            assert_eq!(text(&client, "sales").await, "7");
        }
    }
    let client = TestClient::new(shop("<p>"));
    let found = client.request("server/discover", json!({})).await.unwrap();
    let declared = &found["capabilities"]["extensions"];
    assert_eq!(*declared, json!({ID: {"mimeTypes": [TYPE]}}));
}

#[tokio::test]
async fn a_pages_settings_are_in_the_list_and_in_what_is_read() {
    let app = App::new(PAGE, "<p>")
        .connect_domains(["wss://a.example", "https://b.example"])
        .resource_domains(["https://*.c.example"])
        .frame_domains(["https://d.example"])
        .base_uri_domains(["https://e.example"])
        .permission(AppPermission::ClipboardWrite)
        .domain("f.example")
        .prefers_border(true);
    let expected = json!({
        "csp": {
            "connectDomains": ["wss://a.example", "https://b.example"],
            "resourceDomains": ["https://*.c.example"],
            "frameDomains": ["https://d.example"],
            "baseUriDomains": ["https://e.example"],
        },
        "permissions": {"clipboardWrite": {}},
        "domain": "f.example",
        "prefersBorder": true,
    });
    let server = server!().app(app).build().unwrap();
    for revision in BOTH_ERAS {
        let client = connect(revision, &server);
        assert_eq!(
            client.resources().await.unwrap()[0]["_meta"]["ui"],
            expected
        );
        let read = client.request("resources/read", json!({"uri": PAGE})).await;
        assert_eq!(read.unwrap()["contents"][0]["_meta"]["ui"], expected);
    }
}

#[tokio::test]
async fn a_tool_for_pages_exists_only_where_the_host_can_keep_it_from_its_model() {
    let mounted = server!().mount("shop", shop("<p>"));
    for (server, tool) in [(shop("<p>"), "figures"), (mounted, "shop__figures")] {
        let server = server.build().unwrap();
        for &revision in Revision::ALL {
            let other_type = json!({"extensions": {ID: {"mimeTypes": ["text/uri-list"]}}});
            let other_type = TestClient::builder().capabilities(other_type);
            for (client, has_it) in [
                (host_with_apps(revision, &server), revision >= V2025_06_18),
                (other_type.revision(revision).connect(&server), false),
                (connect(revision, &server), false),
            ] {
                let tools = client.tools().await.unwrap();
                let audience = column(&tools[1..], "/_meta/ui/visibility");
                assert_eq!(audience, if has_it { json!([["app"]]) } else { json!([]) });
                assert_eq!(client.call(tool, json!({})).await.is_ok(), has_it);
            }
        }
    }
}

#[tokio::test]
async fn a_method_that_runs_as_a_task_keeps_its_page() {
    struct Ledger;

    #[toolwright::toolset]
    impl Ledger {
        /// The whole year's sales.
        #[tool(task, app = "ui://sales/chart")]
        async fn year(&self) -> u32 {
            9
        }
    }

    for revision in BOTH_ERAS {
        let poll = toolwright::NoTasks::Poll(std::time::Duration::from_secs(60));
        let server = shop("<p>").toolset(Ledger).when_no_tasks(poll);
        let client = connect(revision, server);
        assert_eq!(page_of(&client, "year").await, "<p>");
        assert_eq!(text(&client, "year").await, "9");
    }
}

#[test]
fn the_build_names_a_broken_link_or_page() {
    let plain = Resource::builder(PAGE, "chart").mime_type("text/html");
    let plain = plain.handler(|_, _: NoArguments| async { Ok("<p>") });
    let two_rules = App::new(PAGE, "<p>").connect_domains(["https://a.example; img-src *"]);
    for (server, problem) in [
        (
            server!().tool(sales),
            "its app `ui://sales/chart` is not on",
        ),
        (
            server!().merge(server!().tool(sales)),
            "is not on the server",
        ),
        (server!().tool(sales).resource(plain), "whose type is not"),
        (
            server!().app(App::new("chart", "<p>")),
            "starts with `ui://`",
        ),
        (server!().app(App::new(PAGE, "\n")), "its page is empty"),
        (server!().app(two_rules), "is not one origin"),
        (
            shop("<p>").app(App::new(PAGE, "<p>")),
            "on the server already",
        ),
    ] {
        let error = server.build().unwrap_err().to_string();
        assert!(error.contains(problem), "{error}");
    }
}

#[tokio::test]
async fn at_run_time_the_page_comes_first() {
    let client = TestClient::new(server!());
    let server = client.server();
    assert!(server.tools().add(sales).is_err());
    server.resources().add(App::new(PAGE, "<p>")).unwrap();
    server.tools().add(sales).unwrap();
    assert_eq!(page_of(&client, "sales").await, "<p>");
}

#[tokio::test]
async fn the_rules_of_a_merged_or_mounted_builder_cover_its_page() {
    let private = || shop("<p>").visible(|ctx, _| ctx.caller().is_some());
    for server in [server!().merge(private()), server!().mount("a", private())] {
        let server = server.build().unwrap();
        let guest = TestClient::new(&server);
        assert_eq!(uris(&guest).await, json!([]));
        assert!(guest.read(PAGE).await.is_err());
        let ann = TestClient::builder().caller(Caller::new("ann"));
        let ann = ann.connect(&server);
        assert_eq!(uris(&ann).await, json!([PAGE]));
        assert_eq!(ann.read(PAGE).await.unwrap()[0].as_text(), Some("<p>"));
    }
}

#[tokio::test]
async fn each_mounted_tool_shows_its_own_page_and_brings_nothing_else() {
    let unlinked = App::new("ui://sales/secret", "<p>");
    let nested = server!().mount("c", shop("third"));
    // The server's own page comes last, and still keeps its URI.
    let server = server!()
        .mount("a", shop("first").app(unlinked))
        .mount("b", nested)
        .tool(sales)
        .app(App::new(PAGE, "own"));
    let client = TestClient::new(server);
    for (tool, page) in [
        ("a__sales", "first"),
        ("b__c__sales", "third"),
        ("sales", "own"),
    ] {
        assert_eq!(page_of(&client, tool).await, page);
    }
    assert_eq!(client.resources().await.unwrap().len(), 3);
}

#[tokio::test]
async fn a_mounted_page_comes_and_goes_with_its_tools() {
    let home = server!().app(App::new(PAGE, "old")).build().unwrap();
    let client = TestClient::new(server!().mount("a", &home));
    assert_eq!(uris(&client).await, json!([]));

    let again = Tool::builder("again").description("Sales again.").app(PAGE);
    let again = again.handler(|_, _: NoArguments| async { Ok(7) });
    home.tools().add(sales).unwrap();
    home.tools().add(again).unwrap();
    home.resources().remove(PAGE);
    home.resources().add(App::new(PAGE, "new")).unwrap();
    home.tools().remove("sales");
    assert_eq!(page_of(&client, "a__again").await, "new");
    home.tools().remove("again");
    assert_eq!(uris(&client).await, json!([]));
}

#[tokio::test]
async fn the_lint_finds_a_page_that_is_missing_or_of_the_wrong_type() {
    let client = TestClient::new(shop("<p>"));
    let tools = client.tools().await.unwrap();
    let pages = client.resources().await.unwrap();
    assert_eq!(lint::check_apps(&tools, &pages), []);

    let legacy = [json!({"name": "old", "_meta": {"ui/resourceUri": PAGE}})];
    let web = [json!({"name": "web", "_meta": {"ui": {"resourceUri": "https://a.example"}}})];
    let plain = [json!({"uri": PAGE, "mimeType": "text/html"})];
    for (tools, pages, problem) in [
        (&tools[..], &[][..], "does not have"),
        (&legacy, &[], "does not have"),
        (&tools, &plain, "type is not"),
        (&web, &pages, "does not start with"),
    ] {
        let found = lint::check_apps(tools, pages);
        assert!(
            found.len() == 1 && found[0].problem().contains(problem),
            "{found:?}"
        );
    }
}
