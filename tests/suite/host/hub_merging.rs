//! Two copies of one server behind the hub, so that every name and URI clashes.

use std::sync::{Arc, Mutex};

use toolwright::client::{Client, ClientBuilder, Event, HostEvent, Reply};
use toolwright::{Revision, RpcError};

use super::hub::{FRONTS, front, hub};
use super::*;
use crate::binaries::binary;

fn fixture(mode: &str) -> Value {
    json!({"command": env!("CARGO_BIN_EXE_fixture"), "args": [mode]})
}

async fn twins(builder: ClientBuilder, scene: &Scene, entry: Value) -> Client {
    let config = scene.save(&[("a", entry.clone()), ("B", entry)]);
    builder.connect(hub(config)).await.unwrap()
}

fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    let entries = list.as_array().unwrap().iter();
    entries.filter_map(|entry| entry[key].as_str()).collect()
}

#[tokio::test]
async fn resources_and_templates_that_clash_are_kept_apart() {
    for revision in FRONTS {
        let scene = Scene::new();
        let client = twins(front(revision), &scene, fixture("everything")).await;
        let (resources, templates) = (client.resources().await, client.resource_templates().await);
        let listed = [resources.unwrap(), templates.unwrap()].concat();
        for uri in [
            "test://static-text",
            "test://b.hub/static-text",
            "test://b.hub/template/{id}/data",
            "file:///project/src/{name}",
            "file://b.hub//project/src/{name}",
        ] {
            assert_eq!(
                listed.iter().filter(|it| it.uri() == uri).count(),
                1,
                "{uri}"
            );
        }
        for uri in [
            "test://static-text",
            "test://b.hub/static-text",
            "test://b.hub/template/7/data",
        ] {
            assert_eq!(client.read(uri).await.unwrap()[0].uri(), uri);
        }
        let linked = client
            .request("tools/call", json!({"name": "B__every_block"}))
            .await
            .unwrap();
        assert_eq!(
            each(&linked["content"], "uri"),
            ["file://b.hub//project/src/main.rs"]
        );

        let missing = client.read("test://nowhere").await.unwrap_err();
        let code = if revision.is_stateless() {
            -32602
        } else {
            -32002
        };
        assert_eq!(missing.rpc().unwrap().code(), code);
        let completing = client.complete_resource("test://b.hub/template/{id}/data", "id", "");
        assert_eq!(completing.await.unwrap(), [""; 0]);
        client.close().await;
    }
}

#[tokio::test]
async fn prompts_completions_and_instructions_are_merged() {
    for revision in FRONTS {
        let scene = Scene::new();
        let client = twins(front(revision), &scene, fixture("everything")).await;
        let part = "Sends every kind of message.";
        assert_eq!(
            client.instructions().unwrap(),
            format!("# a\n\n{part}\n\n# B\n\n{part}")
        );
        let prompts = client.prompts().await.unwrap();
        let reviews = prompts
            .iter()
            .map(|it| it.name())
            .filter(|it| it.ends_with("code_review"));
        assert_eq!(
            Vec::from_iter(reviews),
            ["a__code_review", "B__code_review"]
        );

        let messages = client
            .prompt("B__code_review", json!({"code": "x"}))
            .await
            .unwrap();
        assert_eq!(
            messages[0].content().as_text(),
            Some("Review this plain code:\nx")
        );
        let completing = client.complete_prompt("B__code_review", "framework", "f");
        assert_eq!(
            completing
                .given(json!({"language": "python"}))
                .await
                .unwrap(),
            ["flask"]
        );
        let unknown = client.prompt("a_code_review", json!({})).await.unwrap_err();
        assert!(
            unknown
                .to_string()
                .contains("Did you mean \"a__code_review\""),
            "{unknown}"
        );
        client.close().await;
    }
}

#[tokio::test]
async fn a_subscription_hears_its_own_server_alone_and_list_changes_pass() {
    for revision in FRONTS {
        let (scene, (hear, mut heard)) = (Scene::new(), tokio::sync::mpsc::unbounded_channel());
        let builder = front(revision).on_event(move |event| match event {
            Event::ResourceUpdated(_) | Event::PromptsChanged => _ = hear.send(event),
            _ => {}
        });
        let client = twins(builder, &scene, fixture("everything")).await;
        let (followed, other) = ("test://b.hub/watched-resource", "test://b.hub/static-text");
        client.subscribe(followed).await.unwrap();
        client.subscribe(other).await.unwrap();
        for (tool, uri) in [
            ("a__touch", "test://static-text"),
            ("B__touch", "test://watched-resource"),
        ] {
            client.call(tool, json!({"uri": uri})).await.unwrap();
        }
        assert_eq!(
            soon(heard.recv()).await,
            Some(Event::ResourceUpdated(followed.into()))
        );

        client
            .call("B__test_trigger_prompt_change", json!({}))
            .await
            .unwrap();
        assert_eq!(soon(heard.recv()).await, Some(Event::PromptsChanged));
        client.close().await;
    }
}

#[tokio::test]
async fn each_tools_page_and_each_skills_files_are_served() {
    let scene = Scene::new();
    let poi =
        json!({"command": binary("poi"), "args": ["--bookings", scene.path("bookings.json")]});
    let client = twins(front(Revision::LATEST), &scene, poi).await;
    let extensions = client.server_capabilities()["extensions"]
        .as_object()
        .unwrap();
    assert!(
        ["ui", "skills"]
            .iter()
            .all(|it| extensions.contains_key(&format!("io.modelcontextprotocol/{it}")))
    );

    let tools = client.tools().await.unwrap();
    let pages = tools
        .iter()
        .filter_map(|tool| tool.as_json()["_meta"]["ui"]["resourceUri"].as_str());
    let pages = Vec::from_iter(pages);
    assert_eq!(pages, ["ui://poi/places", "ui://b.hub/poi/places"]);
    for page in pages {
        let contents = client.read(page).await.unwrap();
        assert_eq!(contents[0].mime_type(), Some("text/html;profile=mcp-app"));
    }

    let skills = &client.request("skills/list", json!({})).await.unwrap()["skills"];
    let second = "skill://b.hub/plan-a-meal/SKILL.md";
    assert_eq!(
        each(skills, "uri"),
        ["skill://plan-a-meal/SKILL.md", second]
    );
    let skill = client
        .request("skills/get", json!({"uri": second}))
        .await
        .unwrap();
    assert_eq!(skill["skill"], skills[1]);
    for file in each(&skills[1]["resources"], "uri") {
        assert!(file.starts_with("skill://b.hub/plan-a-meal/"));
        assert_eq!(client.read(file).await.unwrap()[0].uri(), file);
    }
    client.close().await;
}

#[tokio::test]
async fn a_tool_for_pages_alone_is_listed_only_to_a_host_that_shows_them() {
    let apps = json!({"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]}});
    for (extensions, is_listed) in [(apps, true), (json!({}), false)] {
        let scene = Scene::new();
        let config = scene.save(&[("weather", json!({"command": binary("weather")}))]);
        let builder = front(Revision::LATEST).capabilities(json!({"extensions": extensions}));
        let client = builder.connect(hub(config)).await.unwrap();
        let tools = client.tools().await.unwrap();
        assert_eq!(tools.iter().any(|tool| tool.name() == "outlook"), is_listed);
        client.close().await;
    }
}

#[tokio::test]
async fn tasks_pass_to_a_host_that_takes_them_and_are_followed_for_an_older_one() {
    for revision in FRONTS {
        let (scene, ids) = (Scene::new(), Arc::new(Mutex::new(Vec::new())));
        let builder = front(revision).on_question(|question| async move {
            match question.message() {
                "Sure?" => Reply::confirm(),
                _ => Reply::accept(json!({"name": "Ada"})),
            }
        });
        let client = twins(builder, &scene, fixture("everything")).await;
        let heard = ids.clone();
        let call = (client.call("B__multi_input", json!({})))
            .on_progress(move |it| heard.lock().unwrap().extend(it.task_id().map(String::from)));
        assert_eq!(call.await.unwrap().text(), "Some(\"Ada\"): true");
        let id = ids.lock().unwrap().pop();
        assert_eq!(
            id.is_some_and(|id| id.starts_with("b:")),
            revision.is_stateless()
        );

        // This one refuses a client without tasks.
        let greeting = client
            .call("a__test_tool_with_task", json!({}))
            .await
            .unwrap();
        assert_eq!(greeting.text(), "Hello, Ada!");
        let declared = json!({"extensions": {"io.modelcontextprotocol/tasks": {}}});
        let mut params = json!({"taskId": "c:1"});
        if revision.is_stateless() {
            params["_meta"] = json!({"io.modelcontextprotocol/clientCapabilities": declared});
        }
        let unknown = client.request("tasks/get", params).await.unwrap_err();
        let code = match revision.is_stateless() {
            true => RpcError::INVALID_PARAMS,
            false => RpcError::METHOD_NOT_FOUND,
        };
        assert_eq!(unknown.rpc().unwrap().code(), code);
        client.close().await;
    }
}

#[tokio::test]
async fn a_host_follows_a_task() {
    let host = Host::connect(Scene::new().config(&[("a", fixture("everything"))])).await;
    let output = host.call("failing_job", json!({})).await.unwrap();
    assert_eq!(
        (output.is_error(), output.text()),
        (true, "This job always fails.".into())
    );
    host.close().await;
}

#[tokio::test]
async fn a_name_that_its_prefix_makes_too_long_is_warned_of_with_the_remedy() {
    let (scene, tool) = (Scene::new(), "t".repeat(42));
    for prefix in [None, Some("gh")] {
        let mut entry = scene.member(&format!("one {tool}"));
        entry["prefix"] = json!(prefix);
        let config = scene.config(&[
            ("github-enterprise-work", entry),
            ("b", scene.member(&format!("b {tool}"))),
        ]);
        let warnings = Arc::new(Mutex::new(String::new()));
        let heard = warnings.clone();
        let builder = Host::builder().on_event(move |event| {
            if let HostEvent::Server {
                server,
                event: Event::Warning(text),
                ..
            } = event
            {
                *heard.lock().unwrap() += &format!("{server}: {text}");
            }
        });
        let host = builder.connect(config).await;
        let name = format!("{}__{tool}", prefix.unwrap_or("github-enterprise-work"));
        assert_eq!(who(&host, &name).await, format!("one {tool}"));
        let warnings = warnings.lock().unwrap().clone();
        let mut list = std::process::Command::new(binary("toolwright"));
        let listed = list
            .args(["list", "--config"])
            .arg(scene.path("servers.json"));
        let printed = String::from_utf8(listed.output().unwrap().stderr).unwrap();
        assert_eq!(printed.contains("warning: the name"), prefix.is_none());
        let parts = [
            "github-enterprise-work: ",
            "66 characters",
            "`\"prefix\"` of at most 20",
        ];
        assert_eq!(
            parts.map(|part| warnings.contains(part)),
            [prefix.is_none(); 3],
            "{warnings}"
        );
        host.close().await;
    }
}
