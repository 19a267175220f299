//! Which files are opened, and which are left alone.

use std::fs;

use tempfile::NamedTempFile;
use toolwright::serde_json::json;

use super::*;

const FORMAT_1: &str = include_str!("format-1.sql");

fn written_by(sql: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    let db = rusqlite::Connection::open(&file).unwrap();
    db.execute_batch(sql).map(|()| file).unwrap()
}

#[tokio::test]
async fn the_keys_roles_and_notes_of_format_1_still_work() {
    let file = written_by(FORMAT_1);
    let (_, url) = serve(file.path(), 100).await;
    let alice = Client::connect(with_key(&url, "team_fixture"))
        .await
        .unwrap();
    let notes = json!([{"id": 4, "text": "Order paper"}, {"id": 1, "text": "订会议室"}]);
    assert_eq!(list(&alice, "note_list", json!({})).await, notes);
    let bob = json!({"name": "bob", "is_admin": false, "notes": 1});
    assert_eq!(list(&alice, "user_list", json!({})).await[1], bob);
    let added = alice
        .call("note_add", json!({"text": "New"}))
        .await
        .unwrap();
    assert_eq!(added.structured().unwrap()["id"], 5);
}

#[test]
fn a_file_that_is_not_ours_to_read_is_refused_untouched() {
    let holding = |text| {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, text).map(|()| file).unwrap()
    };
    for (file, cause) in [
        (
            written_by(&format!("{FORMAT_1} PRAGMA user_version = 2;")),
            "its format is 2",
        ),
        (
            written_by("CREATE TABLE users (email)"),
            "another program's file",
        ),
        (holding("alice, bob\n"), "not a database"),
        // There SQLite itself takes a file of one byte for an empty one.
        #[cfg(unix)]
        (holding("x"), "another program's file"),
    ] {
        let before = fs::read(&file).unwrap();
        let error = Store::open(file.path()).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(fs::read(&file).unwrap(), before);
    }
}
