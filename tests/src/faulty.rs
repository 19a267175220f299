//! A server written by hand, with the faults that its arguments name: `fixture faulty FAULT...`.
//! With none, it is sound. `tools=JSON` replaces its tools.

use std::io::{self, BufRead as _};
use std::{process, thread};

use serde_json::{Value, json};

/// Retitles the window and clears the screen, in both forms that terminals know.
const ESCAPES: &str = "\u{1b}]0;title\u{7}\u{9b}2J\r";
const HANDSHAKES: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];

struct Faults(Vec<String>);

/// Serves on stdio until the input ends.
pub fn serve(faults: impl Iterator<Item = String>) {
    let faults = Faults(faults.collect());
    if faults.has("dies-at-start") {
        eprintln!("API_KEY is not set{}", faults.escapes());
        process::exit(3);
    }
    if faults.has("banner") {
        println!("Server listening on stdio{}", faults.escapes());
    }
    if faults.has("babbles") {
        (0..1000).for_each(|line| println!("debug {line}"));
    }
    if faults.has("json-log") {
        println!("{}", json!({"level": "info", "msg": "ready"}));
    }
    for line in io::stdin().lock().lines().map_while(Result::ok) {
        faults.reply(&line.parse().unwrap_or_default());
    }
    if faults.has("farewell") {
        println!("Goodbye");
    }
    while faults.has("lingers") {
        thread::park();
    }
    process::exit(if faults.has("dies-at-end") { 7 } else { 0 });
}

impl Faults {
    fn has(&self, fault: &str) -> bool {
        self.0.iter().any(|name| name == fault)
    }

    fn escapes(&self) -> &str {
        if self.has("escapes") { ESCAPES } else { "" }
    }

    fn reply(&self, request: &Value) {
        let (Some(id), Some(method)) = (request.get("id"), request["method"].as_str()) else {
            return;
        };
        let params = &request["params"];
        let is_stateless = params["_meta"]["io.modelcontextprotocol/protocolVersion"].is_string();
        let is_spoken = !self.has(if is_stateless { "old-only" } else { "new-only" });
        let result = match method {
            _ if !is_spoken && self.has("dies-when-puzzled") => process::exit(1),
            _ if !is_spoken => None,
            "initialize" if self.has("picky") && params["protocolVersion"] == HANDSHAKES[0] => None,
            "initialize" => Some(self.handshake(params)),
            "server/discover" => Some(
                json!({"supportedVersions": ["2026-07-28"], "capabilities": self.capabilities()}),
            ),
            "tools/list" if self.has("paged") && params["cursor"].is_null() => {
                Some(json!({"tools": [], "nextCursor": "2"}))
            }
            "tools/list" if self.has("empty-cursor") || self.has("same-cursor") => {
                let cursor = if self.has("same-cursor") { "2" } else { "" };
                Some(json!({"tools": self.tools(), "nextCursor": cursor}))
            }
            "tools/list" if !self.has("list-fails") => Some(json!({"tools": self.tools()})),
            "resources/read" if self.has("plain-page") => {
                let page = json!({"uri": params["uri"], "mimeType": "text/html", "text": "<p>"});
                Some(json!({"contents": [page]}))
            }
            "tools/call" if self.has("call-hangs") => return,
            "tools/call" if self.has("call-dies") => process::exit(9),
            "tools/call" if self.has("no-content") => Some(json!({"answer": 42})),
            "tools/call" => {
                let text = format!("{}{}", params["arguments"], self.escapes());
                Some(json!({"content": [{"type": "text", "text": text}]}))
            }
            _ => None,
        };
        let Some(mut result) = result else {
            let error = json!({"code": -32601, "message": format!("No{}", self.escapes())});
            return println!("{}", json!({"jsonrpc": "2.0", "id": id, "error": error}));
        };
        if is_stateless && !self.has("no-result-type") {
            result["resultType"] = json!("complete");
        }
        if is_stateless && self.has(&format!("odd-{method}")) {
            result["resultType"] = json!("partial");
        }
        if is_stateless && !self.has("no-cache-hints") {
            (result["ttlMs"], result["cacheScope"]) = (json!(0), json!("private"));
        }
        println!("{}", json!({"jsonrpc": "2.0", "id": id, "result": result}));
    }

    fn handshake(&self, params: &Value) -> Value {
        let asked = params["protocolVersion"]
            .as_str()
            .filter(|asked| HANDSHAKES.contains(asked));
        let version = asked
            .filter(|_| !self.has("one-handshake"))
            .unwrap_or(HANDSHAKES[2]);
        let info = json!({"name": format!("faulty{}", self.escapes()), "version": "1"});
        json!({"protocolVersion": version, "capabilities": self.capabilities(), "serverInfo": info})
    }

    fn capabilities(&self) -> Value {
        if self.has("undeclared-tools") {
            json!({})
        } else {
            json!({"tools": {}})
        }
    }

    fn tools(&self) -> Value {
        let mut echo = json!({
            "name": "echo",
            "description": format!("Return the arguments as they came.{}", self.escapes()),
            "inputSchema": {"type": "object", "properties": {
                "zip": {"type": "string"},
                "limit": {"type": "integer"},
                "open": {"type": "boolean"},
                "tags": {"type": "array", "items": {"type": "string"}},
            }},
        });
        if self.has("no-page") || self.has("plain-page") {
            echo["_meta"] = json!({"ui": {"resourceUri": "ui://echo"}});
        }
        if self.has("bad-header-mark") {
            echo["inputSchema"]["properties"]["tags"]["x-mcp-header"] = json!("Tags");
        }
        let bad = json!({"name": "notes.find", "inputSchema": {"type": "object", "properties": {
            "ids": {"type": "array"},
            "text": {"type": ["string", "null"]},
        }}});
        if let Some(tools) = self.0.iter().find_map(|fault| fault.strip_prefix("tools=")) {
            return tools.parse().unwrap();
        }
        match () {
            () if self.has("no-tools") => json!([]),
            () if self.has("bad-schemas") => json!([echo, bad]),
            () => json!([echo]),
        }
    }
}
