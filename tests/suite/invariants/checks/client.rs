//! The client's reader. The input is a server's lines, each written once the client is idle.
//!
//! After a final line break the server stays, silent. Without one, it hangs up.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use toolwright_client::{Client, ClientError, ErrorKind, Reply, Transport};
use toolwright_core::internal::wire::{self, LineBuffer, Message, RequestId};

use super::harness::{self, PAUSE, assert_fit_to_show, messages, settle, well_formed};
use super::{Target, seeds};

pub const TARGET: Target = Target {
    check: |input| harness::run(check(input)),
    seeds: seeds::of_servers,
};

const MAX_MESSAGE_BYTES: usize = 1024;
/// The method of the one request whose outcome is compared with what the server wrote.
const WATCHED: &str = "watched";

/// What has passed on the newest connection.
#[derive(Default)]
struct Books {
    used_ids: HashSet<i64>,
    /// How many replies the client may still send, by id.
    asked: HashMap<Option<RequestId>, usize>,
    /// The id of the watched request, while it waits.
    watched: Option<RequestId>,
    /// Its first reply: the result, or `None` for one that must fail it.
    answer: Option<Option<Value>>,
}

async fn check(input: &[u8]) -> bool {
    let books = Arc::new(Mutex::new(Books::default()));
    let servers = Arc::new(Mutex::new(Vec::new()));
    let (script, kept, started) = (input.to_vec(), books.clone(), servers.clone());
    let transport = Transport::in_memory(move || {
        let (near, far) = tokio::io::duplex(100);
        *kept.lock().unwrap() = Books::default();
        let server = tokio::spawn(play(script.clone(), far, kept.clone()));
        started.lock().unwrap().push(server);
        near
    });
    let connecting = Client::builder()
        .max_message_bytes(MAX_MESSAGE_BYTES)
        .on_event(drop)
        .on_question(|_| async {
            tokio::time::sleep(PAUSE / 2).await;
            Reply::accept(json!({}))
        })
        .connect(transport);
    let connected = connecting.await;
    match &connected {
        Ok(client) => use_up(client, &books).await,
        Err(error) => assert_fit_to_show(&error.to_string()),
    }
    let servers = std::mem::take(&mut *servers.lock().unwrap());
    assert!(servers.len() <= 2, "it started {} servers", servers.len());
    for server in servers {
        server.await.unwrap();
    }
    settle().await;
    let tasks = tokio::runtime::Handle::current().metrics();
    assert_eq!(tasks.num_alive_tasks(), 0, "tasks outlive the connection");
    connected.is_ok()
}

/// Makes one request of each kind, all at once, and closes the connection.
async fn use_up(client: &Client, books: &Mutex<Books>) {
    async fn ends<T>(request: impl IntoFuture<Output = Result<T, ClientError>>) {
        if let Err(error) = request.await {
            assert_fit_to_show(&error.to_string());
        }
    }

    let (watched, ..) = tokio::join!(
        biased;
        client.request(WATCHED, json!({})).into_future(),
        ends(client.call("add", json!({})).on_progress(drop)),
        ends(client.tools()),
        ends(client.read("note://1")),
        ends(client.prompt("plan", json!({}))),
        ends(client.complete_prompt("plan", "city", "H")),
        ends(client.subscribe("note://1")),
    );
    let answer = books.lock().unwrap().answer.take();
    match (watched, answer) {
        (Ok(result), Some(Some(sent))) => assert_eq!(result, sent),
        (Err(error), Some(None))
            if matches!(error.kind(), ErrorKind::Rpc | ErrorKind::Protocol) => {}
        (Err(error), None) if matches!(error.kind(), ErrorKind::Timeout | ErrorKind::Closed) => {}
        (outcome, answer) => panic!("{answer:?} came out as {outcome:?}"),
    }
    client.close().await;
}

async fn play(script: Vec<u8>, stream: DuplexStream, books: Arc<Mutex<Books>>) {
    let (input, mut output) = tokio::io::split(stream);
    let listening = async {
        let mut lines = BufReader::new(input).lines();
        while let Some(line) = lines.next_line().await.unwrap() {
            // A client that hangs up may do so in mid-line.
            if !serde_json::from_str::<Value>(&line).is_err_and(|error| error.is_eof()) {
                books.lock().unwrap().heard(line.as_bytes());
            }
        }
    };
    let speaking = async {
        let mut buffer = LineBuffer::new(MAX_MESSAGE_BYTES);
        for line in script.split_inclusive(|&byte| byte == b'\n') {
            if line == b"\n" {
                tokio::time::sleep(PAUSE).await;
            }
            settle().await;
            books.lock().unwrap().said(line, &mut buffer);
            _ = output.write_all(line).await;
        }
        if !script.ends_with(b"\n") {
            _ = output.shutdown().await;
        }
        std::future::pending().await
    };
    tokio::select! {
        biased;
        () = listening => {}
        () = speaking => {}
    }
}

impl Books {
    fn said(&mut self, line: &[u8], buffer: &mut LineBuffer) {
        let mended = str::from_utf8(line).map(toolwright_client::internal::mend_surrogates);
        let line = mended.as_ref().map_or(line, |text| text.as_bytes());
        let mut rest = std::io::Read::chain(line, &b"\n"[..]);
        while let Ok(count @ 1..) = std::io::Read::read(&mut rest, buffer.spare()) {
            buffer.filled(count);
            while let Some((_, incoming)) = buffer.next_line() {
                messages(incoming).into_iter().for_each(|it| self.note(it));
            }
        }
    }

    fn note(&mut self, message: Message<'_>) {
        match message {
            Message::Request(request) => *self.asked.entry(Some(request.id)).or_default() += 1,
            Message::Response(reply) if reply.id.is_some() && reply.id == self.watched => {
                let result = reply.outcome.ok().and_then(|raw| raw.get().parse().ok());
                (self.watched, self.answer) = (None, Some(result.filter(Value::is_object)));
            }
            _ => {}
        }
    }

    fn heard(&mut self, line: &[u8]) {
        let (message, shown) = (well_formed(line).remove(0), line.escape_ascii());
        match messages(wire::parse(line)).remove(0) {
            Message::Request(request) => {
                let is_new = self.used_ids.insert(message["id"].as_i64().unwrap());
                assert!(is_new, "the id is used again in {shown}");
                if request.method == WATCHED {
                    self.watched = Some(request.id);
                }
            }
            Message::Response(reply) => {
                let asked = self.asked.entry(reply.id).or_default();
                assert!(*asked > 0, "nothing asked for {shown}");
                *asked -= 1;
            }
            Message::Notification { params, .. } => {
                let cancelled = params.request_id.and_then(RequestId::parse);
                self.watched.take_if(|id| cancelled.as_ref() == Some(id));
            }
            _ => panic!("the client wrote {shown}"),
        }
    }
}
