//! Which files are opened, and which are left alone.

use std::fs;

use note::Store;
use rusqlite::Connection;
use tempfile::NamedTempFile;
use toolwright::serde_json::json;
use toolwright::tokio;

use crate::{call, client};

const FORMAT_1: &str = include_str!("format-1.sql");

fn database(sql: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    Connection::open(&file).unwrap().execute_batch(sql).unwrap();
    file
}

fn assert_refused_untouched(file: &NamedTempFile, cause: &str) {
    let before = fs::read(file).unwrap();
    let error = Store::open(file.path()).err().unwrap().to_string();
    assert!(
        error.contains(cause) && error.contains(file.path().to_str().unwrap()),
        "{error}"
    );
    assert_eq!(fs::read(file).unwrap(), before);
}

#[tokio::test]
async fn a_file_of_format_1_opens_with_everything_in_it() {
    let file = database(FORMAT_1);
    let client = client(file.path());
    let notes = json!([
        {"id": 3, "text": "Lunch 30", "created": "2026-05-01T04:20:00Z"},
        {"id": 1, "text": "早饭 12", "created": "2026-05-01T00:10:00Z"},
    ]);
    assert_eq!(
        call(&client, "note_search", json!({})).await["notes"],
        notes
    );
    let prefs = json!({"who": "我", "taste": ["清淡", "不吃辣"], "budget": 150.0});
    assert_eq!(call(&client, "pref_get", json!({"who": "我"})).await, prefs);
    assert_eq!(
        call(&client, "note_add", json!({"text": "晚饭"})).await["id"],
        5
    );
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let file = database(&format!("{FORMAT_1} PRAGMA user_version = 1000;"));
    assert_refused_untouched(&file, "it has format 1000");
}

#[test]
fn another_programs_database_is_refused_untouched() {
    for sql in [
        "CREATE TABLE songs (title)",
        "CREATE TABLE notes (body); PRAGMA user_version = 1",
        "PRAGMA journal_mode = WAL; CREATE TABLE songs (title)",
    ] {
        assert_refused_untouched(&database(sql), "another program's file");
    }
}

#[test]
fn a_text_file_is_refused_untouched() {
    // On Unix, SQLite itself takes a file of one byte for an empty one.
    let of_one_byte = if cfg!(unix) {
        "another program's file"
    } else {
        "not a database"
    };
    for (text, cause) in [("早饭 12\n", "not a database"), ("x", of_one_byte)] {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        assert_refused_untouched(&file, cause);
    }
}
