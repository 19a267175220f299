//! What `check` can say, beyond the schema lint.

use std::fmt::Display;

use toolwright_core::lint::Severity::{self, Error, Warning};

use super::report::Finding;

pub struct Fault {
    severity: Severity,
    problem: &'static str,
    fix: &'static str,
}

impl Fault {
    pub fn found(&self) -> Finding {
        Finding::new(self.severity, self.problem, self.fix)
    }

    /// With what shows it, such as the server's own words.
    pub fn seen(&self, evidence: impl Display) -> Finding {
        self.found().with_evidence(evidence.to_string())
    }
}

pub const BAD_ENTRY: Fault = Fault {
    severity: Error,
    problem: "the server's entry in the file has a mistake",
    fix: "correct the entry at that line and column",
};

pub const UNREACHABLE: Fault = Fault {
    severity: Error,
    problem: "no connection could be opened",
    fix: "check the command or the URL, and that the server writes each reply as one line of JSON \
          and flushes it; --trace shows all that it says",
};

pub const JUNK: Fault = Fault {
    severity: Error,
    problem: "the server's output holds text that is not a JSON-RPC message",
    fix: "send banners, logs and the output of child processes to stderr, never to stdout",
};

pub const DIES_ON_OPENING: Fault = Fault {
    severity: Error,
    problem: "the server exits when a host opens with this revision",
    fix: "answer an unknown method with error -32601, and an unknown version with one that you \
          speak, and keep running",
};

pub const NO_HANDSHAKE: Fault = Fault {
    severity: Error,
    problem: "the server refuses every `initialize`, which is all that many hosts speak",
    fix: "serve 2025-11-25 too",
};

pub const REFUSES_HANDSHAKE: Fault = Fault {
    severity: Warning,
    problem: "the server fails an `initialize` for its version",
    fix: "answer with a version that you speak, and leave the choice to the host",
};

pub const NOT_STATELESS: Fault = Fault {
    severity: Warning,
    problem: "the server does not speak 2026-07-28, so a host must fall back to `initialize`",
    fix: "move to an SDK that serves both",
};

pub const LIST_FAILS: Fault = Fault {
    severity: Error,
    problem: "a request that hosts make on connecting fails",
    fix: "answer the list of each capability that you declare, if only with an empty array",
};

pub const UNDECLARED_TOOLS: Fault = Fault {
    severity: Error,
    problem: "the server has tools but does not declare them, so hosts never ask",
    fix: r#"add `"tools": {}` to its capabilities"#,
};

pub const NO_TOOLS: Fault = Fault {
    severity: Warning,
    problem: "the server lists no tools",
    fix: "register tools before serving: some hosts never read the list again",
};

pub const PAGED: Fault = Fault {
    severity: Warning,
    problem: "the tools come in pages, and some hosts read only the first",
    fix: "list them all at once",
};

pub const EMPTY_CURSOR: Fault = Fault {
    severity: Warning,
    problem: "`nextCursor` is empty, which some hosts take for another page",
    fix: "leave `nextCursor` out of the last page",
};

pub const ENDLESS_LIST: Fault = Fault {
    severity: Error,
    problem: "a page has the `nextCursor` that led to it, so a host that follows it never ends",
    fix: "leave `nextCursor` out of the last page",
};

pub const NO_CACHE_HINTS: Fault = Fault {
    severity: Error,
    problem: "the result has no valid cache hints; without them on `tools/list`, \
              Claude Code shows no tools",
    fix: r#"add `"ttlMs"`, a whole number of 0 or more, and `"cacheScope"`, "public" or "private""#,
};

pub const NO_RESULT_TYPE: Fault = Fault {
    severity: Error,
    problem: "the result does not say that it is complete",
    fix: r#"add `"resultType": "complete"` to every result"#,
};

pub const UNKNOWN_RESULT_TYPE: Fault = Fault {
    severity: Error,
    problem: "the result has a `resultType` that hosts do not know, and must refuse",
    fix: r#"write `"resultType": "complete"`"#,
};

pub const NO_CONTENT: Fault = Fault {
    severity: Error,
    problem: "the tool's result has no `content` array, so hosts refuse it or show the model nothing",
    fix: r#"answer with `{"content": [{"type": "text", "text": ...}]}`"#,
};

pub const CALL_FAILS: Fault = Fault {
    severity: Error,
    problem: "a call gets no result",
    fix: "check the tool's name and arguments; report a tool's own failure with `isError: true`",
};

pub const INVALID_SCHEMA: Fault = Fault {
    severity: Error,
    problem: "this is not valid JSON Schema, so providers and clients refuse the whole request",
    fix: "correct the keyword; `required` is a list on the object, and `date-time` is a `format`",
};

pub const UNKNOWN_REQUIRED: Fault = Fault {
    severity: Error,
    problem: "`required` names what is not in `properties`, so providers refuse the whole request",
    fix: "declare the property, or take its name out of `required`",
};

pub const MISPLACED_KEYWORD: Fault = Fault {
    severity: Error,
    problem: "the keyword belongs to another type, so providers refuse the whole request",
    fix: "correct `type`, or remove the keyword",
};

pub const BAD_HEADER_MARK: Fault = Fault {
    severity: Error,
    problem: "an `x-mcp-header` is invalid, so hosts on HTTP leave the tool out",
    fix: "mark only strings, integers and booleans, each with a header name of its own",
};

pub const OUTLIVES_INPUT: Fault = Fault {
    severity: Warning,
    problem: "the server keeps running when its stdin closes, so it is killed or left behind",
    fix: "exit at the end of input, and stop any thread or timer that keeps the process alive",
};

pub const FAILS_AT_END: Fault = Fault {
    severity: Warning,
    problem: "the server exits with a failure, which hosts report as a crash",
    fix: "treat the end of input as the normal way to stop, and exit with 0",
};

pub const NOT_SIGNED_IN: Fault = Fault {
    severity: Warning,
    problem: "the server wants a token, so its tools were not checked",
    fix: "run `toolwright login --url URL` first, or give a --header",
};

pub const NO_CHALLENGE: Fault = Fault {
    severity: Warning,
    problem: "the 401 has no `WWW-Authenticate: Bearer` challenge that can be read",
    fix: r#"send `WWW-Authenticate: Bearer resource_metadata="URL"`, also through any proxy"#,
};

pub const NO_METADATA: Fault = Fault {
    severity: Warning,
    problem: "the server has no metadata for signing in, so it works only in hosts that send a fixed header",
    fix: "if it takes OAuth tokens, serve /.well-known/oauth-protected-resource without asking for one",
};

pub const OLD_METADATA: Fault = Fault {
    severity: Warning,
    problem: "the server has only an issuer's metadata, which hosts need not look for since 2025-06-18",
    fix: "serve /.well-known/oauth-protected-resource too, and name the issuer there",
};

pub const CANNOT_SIGN_IN: Fault = Fault {
    severity: Error,
    problem: "a host cannot sign in",
    fix: "correct the challenge or the metadata; behind a proxy, they must name the public URLs",
};

pub const NO_REGISTRATION: Fault = Fault {
    severity: Warning,
    problem: "the issuer takes no new clients, so each user must register one by hand",
    fix: "turn on client ID metadata documents or dynamic registration at the issuer",
};

pub const OFFLINE_SCOPE: Fault = Fault {
    severity: Warning,
    problem: "the server asks for the scope `offline_access`, which is between a host and the issuer",
    fix: "take it out of the challenge and of `scopes_supported`",
};
