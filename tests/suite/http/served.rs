//! Servers under test, in this process or in their own, and raw connections to them.

use std::io::{BufRead as _, BufReader};
use std::net::SocketAddr;
use std::ops::Deref;
use std::process::{Child, Stdio};

use serde_json::Value;
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use toolwright::http::Http;
use toolwright::{Caller, ServerBuilder};

use super::client::{Client, in_time};
use crate::process::{fixture, stateless};

/// A server, which stands for a client of it too. Dropping it ends the server.
pub struct Served {
    pub address: SocketAddr,
    client: Client,
    owner: Owner,
}

enum Owner {
    Runtime {
        runtime: Option<Runtime>,
        stop: Option<oneshot::Sender<()>>,
        serving: JoinHandle<()>,
    },
    Process(Child),
}

pub fn serve(server: ServerBuilder) -> Served {
    serve_with(server, |http| http)
}

pub fn serve_with(server: ServerBuilder, settings: impl FnOnce(Http) -> Http) -> Served {
    let http = settings(Http::new(server.build().unwrap()));
    Served::start(|listener, stop| http.serve_until(listener, async { _ = stop.await }))
}

pub fn serve_app(app: axum::Router) -> Served {
    Served::start(|listener, _| async { axum::serve(listener, app).await.unwrap() })
}

/// Serves behind a layer that takes a caller from `x-user: NAME SCOPE...`, expiring by `x-expiry-ms`.
pub fn behind_a_layer(http: Http) -> Served {
    let sign_in = |mut request: axum::extract::Request| async move {
        let header = |name| Some(request.headers().get(name)?.to_str().unwrap().to_owned());
        if let Some(user) = header("x-user") {
            let mut words = user.split(' ');
            let mut caller = Caller::new(words.next().unwrap()).with_scopes(words);
            if let Some(left) = header("x-expiry-ms") {
                let left = std::time::Duration::from_millis(left.parse().unwrap());
                caller = caller.with_expiry(std::time::SystemTime::now() + left);
            }
            request.extensions_mut().insert(caller);
        }
        request
    };
    let router = axum::Router::new().route_service("/mcp", http);
    serve_app(router.layer(axum::middleware::map_request(sign_in)))
}

impl Served {
    /// On a runtime of its own, so that nothing the server does can hold up the test.
    fn start<F: Future<Output = ()> + Send + 'static>(
        serve: impl FnOnce(TcpListener, oneshot::Receiver<()>) -> F,
    ) -> Self {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(2).enable_all().build().unwrap();
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        listener.set_nonblocking(true).unwrap();
        let (stop, stopped) = oneshot::channel();
        let entered = runtime.enter();
        let serving = runtime.spawn(serve(TcpListener::from_std(listener).unwrap(), stopped));
        drop(entered);
        let owner = Owner::Runtime {
            runtime: Some(runtime),
            stop: Some(stop),
            serving,
        };
        Self::new(address, owner)
    }

    /// Runs the fixture program, which prints its URL.
    pub fn process(arguments: &str) -> Self {
        let mut child = fixture(arguments).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let url = lines.next().unwrap().unwrap();
        let address = url.split('/').nth(2).unwrap().parse().unwrap();
        Self::new(address, Owner::Process(child))
    }

    fn new(address: SocketAddr, owner: Owner) -> Self {
        Self {
            address,
            client: Client::new(format!("http://{address}/mcp")),
            owner,
        }
    }

    #[cfg(unix)]
    pub fn process_id(&self) -> u32 {
        match &self.owner {
            Owner::Process(child) => child.id(),
            Owner::Runtime { .. } => panic!("the server has no process of its own"),
        }
    }

    #[cfg(target_os = "linux")]
    pub fn terminate(&self) {
        use rustix::process::{Pid, Signal, kill_process};
        let process = Pid::from_raw(self.process_id().try_into().unwrap());
        kill_process(process.unwrap(), Signal::TERM).unwrap();
    }

    /// Completes the future that was given to `serve_until`.
    pub fn stop(&mut self) {
        if let Owner::Runtime { stop, .. } = &mut self.owner {
            *stop = None;
        }
    }

    /// Waits for serving to end, and asserts that it ended well.
    pub async fn ended(&mut self) {
        assert!(self.ends_well().await);
    }

    pub async fn ends_well(&mut self) -> bool {
        match &mut self.owner {
            Owner::Runtime { serving, .. } => in_time(serving).await.is_ok(),
            Owner::Process(child) => {
                eventually(async || child.try_wait().unwrap().is_some()).await;
                child.wait().unwrap().success()
            }
        }
    }

    /// A connection on which `bytes` have been sent.
    pub async fn raw(&self, bytes: impl AsRef<[u8]>) -> TcpStream {
        let mut stream = TcpStream::connect(self.address).await.unwrap();
        in_time(stream.write_all(bytes.as_ref())).await.unwrap();
        stream
    }
}

impl Deref for Served {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        match &mut self.owner {
            Owner::Runtime { runtime, .. } => runtime.take().unwrap().shutdown_background(),
            Owner::Process(child) => _ = (child.kill(), child.wait()),
        }
    }
}

/// The head of a POST with these further header lines.
pub fn head(headers: &str) -> String {
    let common = "host: localhost\r\ncontent-type: application/json";
    format!("POST /mcp HTTP/1.1\r\n{common}\r\n{headers}\r\n\r\n")
}

/// A whole stateless `tools/call`, with header lines that each end in CRLF.
pub fn raw_call(call: Value, headers: &str) -> String {
    let name = call["params"]["name"].as_str().unwrap().to_owned();
    let body = stateless(call).to_string();
    let mirrored = "mcp-protocol-version: 2026-07-28\r\nmcp-method: tools/call";
    let length = body.len();
    let headers = format!("{headers}{mirrored}\r\nmcp-name: {name}\r\ncontent-length: {length}");
    head(&headers) + &body
}

/// All that the server says until it closes the connection.
pub async fn rest(mut stream: TcpStream) -> String {
    let mut text = String::new();
    in_time(stream.read_to_string(&mut text)).await.unwrap();
    text
}

/// Waits for what announces itself to nobody.
pub async fn eventually(mut has_happened: impl AsyncFnMut() -> bool) {
    in_time(async {
        while !has_happened().await {
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
    })
    .await;
}
