//! Two users of one server, over HTTP.

use tempfile::NamedTempFile;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use toolwright::client::Event;
use toolwright::serde_json::json;
use toolwright::{Caller, testing::TestClient};

use super::*;

struct User {
    client: Client,
    key: String,
    updates: UnboundedReceiver<String>,
}

impl User {
    async fn says(&self, tool: &str, arguments: Value) -> Result<String, String> {
        let output = self.client.call(tool, arguments).await.unwrap();
        match output.is_error() {
            true => Err(output.text()),
            false => Ok(output.text()),
        }
    }

    async fn add(&self, text: &str) -> Result<String, String> {
        self.says("note_add", json!({"text": text})).await
    }
}

struct Team {
    /// An administrator.
    alice: User,
    bob: User,
    store: Arc<Store>,
    url: String,
    file: NamedTempFile,
}

async fn team(revision: Revision, calls_per_minute: u32) -> Team {
    let file = NamedTempFile::new().unwrap();
    let (store, url) = serve(file.path(), calls_per_minute).await;
    let join = async |name, is_admin| {
        let (key, (heard, updates)) = (
            store.issue_key(name, is_admin).unwrap(),
            unbounded_channel(),
        );
        let builder = client(revision).on_event(move |event| {
            if let Event::ResourceUpdated(uri) = event {
                _ = heard.send(uri);
            }
        });
        let client = builder.connect(with_key(&url, &key)).await.unwrap();
        User {
            client,
            key,
            updates,
        }
    };
    let (alice, bob) = (join("alice", true).await, join("bob", false).await);
    Team {
        alice,
        bob,
        store,
        url,
        file,
    }
}

#[tokio::test]
async fn each_user_has_only_their_own_notes() {
    for revision in BOTH_ERAS {
        let Team {
            alice,
            bob,
            file: _file,
            ..
        } = team(revision, 100).await;
        let odd = "'); DROP TABLE notes; -- 晚饭";
        for (user, text) in [(&alice, "first"), (&bob, odd), (&alice, "second")] {
            user.add(text).await.unwrap();
        }
        assert_eq!(
            list(&bob.client, "note_list", json!({})).await,
            json!([{"id": 2, "text": odd}])
        );
        let older = list(&alice.client, "note_list", json!({"before": 3})).await;
        assert_eq!(older, json!([{"id": 1, "text": "first"}]));

        let refused = bob.says("note_delete", json!({"id": 1})).await;
        assert_eq!(refused.unwrap_err(), "You have no note 1.");
        let own = alice.client.read("notes://alice").await.unwrap();
        assert_eq!(own[0].as_text(), Some("second\n\nfirst"));
        alice.says("note_delete", json!({"id": 1})).await.unwrap();
        assert_eq!(
            list(&alice.client, "note_list", json!({"before": 3})).await,
            json!([])
        );

        let listed = bob.client.resources().await.unwrap();
        assert!(listed.iter().map(|link| link.uri()).eq(["notes://bob"]));
        for uri in ["notes://alice", "notes://%61lice", "notes://nobody"] {
            let error = bob.client.read(uri).await.unwrap_err();
            assert_eq!(
                error.rpc().unwrap().message(),
                "Resource not found",
                "{uri}"
            );
        }
        assert!(alice.client.read("notes://bob").await.is_err());
    }
}

#[tokio::test]
async fn a_user_hears_only_of_their_own_notes() {
    for revision in BOTH_ERAS {
        let Team {
            mut alice,
            mut bob,
            file: _file,
            ..
        } = team(revision, 100).await;
        // Whether or not this is refused, nothing may come of it.
        _ = bob.client.subscribe("notes://alice").await;
        bob.client.subscribe("notes://bob").await.unwrap();
        alice.client.subscribe("notes://alice").await.unwrap();

        alice.add("a secret").await.unwrap();
        assert_eq!(alice.updates.recv().await.unwrap(), "notes://alice");
        bob.add("later").await.unwrap();
        assert_eq!(bob.updates.recv().await.unwrap(), "notes://bob");
    }
}

#[tokio::test]
async fn only_an_administrator_sees_and_removes_users() {
    for revision in BOTH_ERAS {
        let Team {
            alice,
            bob,
            store,
            file: _file,
            ..
        } = team(revision, 100).await;
        bob.add("mine").await.unwrap();
        assert_eq!(bob.client.tools().await.unwrap().len(), 6);
        let hidden = bob.client.call("user_list", json!({})).await.unwrap_err();
        assert!(hidden.to_string().contains("Unknown tool"), "{hidden}");

        let users = list(&alice.client, "user_list", json!({})).await;
        assert_eq!(
            users[1],
            json!({"name": "bob", "is_admin": false, "notes": 1})
        );
        let remove = async |name| alice.says("user_remove", json!({"name": name})).await;
        assert_eq!(
            remove("alice").await.unwrap_err(),
            "You cannot remove yourself."
        );
        assert_eq!(
            remove("eve").await.unwrap_err(),
            "There is no user \"eve\"."
        );
        assert_eq!(remove("bob").await.unwrap(), "Removed bob.");

        // A new user of the same name gets neither the old key nor the old notes.
        store.issue_key("bob", false).unwrap();
        assert_eq!(
            bob.client.tools().await.unwrap_err().http_status(),
            Some(401)
        );
        assert_eq!(
            list(&alice.client, "user_list", json!({})).await[1]["notes"],
            0
        );
    }
}

#[tokio::test]
async fn one_user_cannot_use_up_the_calls_or_the_room_of_another() {
    let Team {
        alice, bob, file, ..
    } = team(Revision::V2026_07_28, 1).await;
    let sql = "WITH n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 1000)
               INSERT INTO notes (owner, text) SELECT 'bob', i FROM n";
    rusqlite::Connection::open(&file)
        .unwrap()
        .execute_batch(sql)
        .unwrap();

    assert!(
        bob.add("more")
            .await
            .unwrap_err()
            .starts_with("You have 1000 notes")
    );
    assert!(
        bob.add("more")
            .await
            .unwrap_err()
            .starts_with("Rate limit reached")
    );
    alice.add("mine").await.unwrap();
}

#[tokio::test]
async fn a_key_is_needed_for_all_but_the_health_route_and_owns_its_session() {
    let Team {
        alice,
        bob,
        url,
        file: _file,
        ..
    } = team(Revision::V2026_07_28, 100).await;
    let http = plain_http();
    let health = http
        .get(url.replace("/mcp", "/health"))
        .send()
        .await
        .unwrap();
    assert_eq!(health.text().await.unwrap(), "ok");

    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    let initialize = || {
        http.post(&url)
            .header("content-type", "application/json")
            .body(body.to_string())
    };
    for request in [
        initialize(),
        initialize().bearer_auth("team_wrong"),
        initialize().basic_auth("alice", Some(&alice.key)),
    ] {
        let refused = request.send().await.unwrap();
        assert_eq!(refused.status(), 401);
        assert_eq!(refused.headers()["www-authenticate"], "Bearer");
    }

    let opened = initialize().bearer_auth(&alice.key).send().await.unwrap();
    let end = || {
        http.delete(&url)
            .header("mcp-session-id", &opened.headers()["mcp-session-id"])
    };
    assert_eq!(
        end().bearer_auth(&bob.key).send().await.unwrap().status(),
        404
    );
    assert!(
        end()
            .bearer_auth(&alice.key)
            .send()
            .await
            .unwrap()
            .status()
            .is_success()
    );
}

#[tokio::test]
async fn an_export_has_every_page_of_the_caller_s_notes_and_reports_progress() {
    for revision in BOTH_ERAS {
        let team = team(revision, 1000).await;
        team.alice.add("not for bob").await.unwrap();
        for number in 1..=101 {
            team.bob.add(&format!("第 {number} 条")).await.unwrap();
        }
        let document = team.bob.says("note_export", json!({})).await.unwrap();
        assert!(document.starts_with("# bob's notes\n\n## Note 102\n\n第 101 条\n"));
        assert!(document.ends_with("## Note 2\n\n第 1 条\n"));
        assert_eq!(document.matches("## Note").count(), 101);

        let as_bob = TestClient::builder()
            .caller(Caller::new("bob"))
            .capabilities(json!({}));
        let without_tasks = as_bob.connect(team::server(team.store, 1));
        without_tasks.call("note_export", json!({})).await.unwrap();
        let last = without_tasks.notifications().pop().unwrap();
        assert_eq!(last["params"]["message"], "101 of 101 notes");
    }
}
