//! Serves a [Toolwright](https://docs.rs/toolwright) server on standard streams, or on any other
//! pair of byte streams. Depend on `toolwright`.

mod bridge;
mod descriptors;
mod handover;
mod output;
mod park;
mod reader;
mod runtime;
mod session;

use std::io::{self, IsTerminal as _, Write as _};

use tokio::io::{AsyncRead, AsyncWrite};
use toolwright_core::internal::serve::require_no_runtime;
use toolwright_core::{IntoServer, ServeError, Server};

pub use descriptors::claim;
#[doc(hidden)]
pub use descriptors::take as take_streams;
use runtime::Runtime;
use session::Session;

/// Serving on stdio, for a [`Server`] and for its builder.
///
/// Serving ends when the input does, once the calls in flight are answered, or when the output
/// is closed.
pub trait ServeStdio: IntoServer + Sized {
    /// Serves on stdin and stdout, on a runtime of its own, and returns when the client leaves.
    ///
    /// From the start of this call, `println!` writes to stderr: see [`claim`].
    /// Inside a runtime, use [`serve_stdio`](Self::serve_stdio).
    ///
    /// ```no_run
    /// # use toolwright::prelude::*;
    /// fn main() -> Result<()> {
    ///     Ok(server!().run_stdio()?)
    /// }
    /// ```
    ///
    /// # Errors
    /// If the server does not build, a runtime is running, the process has served its stdio
    /// already, a stream fails, or a client that has closed its input stops reading before the last
    /// reply. A client that closes both streams is no error.
    fn run_stdio(self) -> Result<(), ServeError> {
        require_no_runtime("serve_stdio")?;
        Ok(open_stdio(&self.into_server()?, Runtime::own())?.supervise()?)
    }

    /// Serves on stdin and stdout, on the current runtime. Dropping the future ends it.
    ///
    /// ```no_run
    /// # use toolwright::{prelude::*, tokio};
    /// #[tokio::main]
    /// async fn main() -> Result<()> {
    ///     Ok(server!().serve_stdio().await?)
    /// }
    /// ```
    ///
    /// # Errors
    /// As [`run_stdio`](Self::run_stdio), but that it needs a runtime.
    fn serve_stdio(self) -> impl Future<Output = Result<(), ServeError>> + Send {
        let server = self.into_server();
        async move {
            Ok(open_stdio(&server?, Runtime::current()?)?
                .finished()
                .await?)
        }
    }

    /// Serves one client on any pair of byte streams, with a message on each line.
    ///
    /// ```
    /// # use toolwright::{prelude::*, tokio};
    /// # use tokio::io::AsyncReadExt as _;
    /// # #[tokio::main] async fn main() -> Result<()> {
    /// let input = br#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
    /// let (output, mut client) = tokio::io::duplex(1024);
    /// server!().serve_streams(&input[..], output).await?;
    ///
    /// let mut reply = String::new();
    /// client.read_to_string(&mut reply).await?;
    /// assert_eq!(reply.trim(), r#"{"jsonrpc":"2.0","id":1,"result":{}}"#);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If the server does not build, or a stream fails.
    fn serve_streams(
        self,
        input: impl AsyncRead + Unpin + Send + 'static,
        output: impl AsyncWrite + Unpin + Send + 'static,
    ) -> impl Future<Output = Result<(), ServeError>> + Send {
        let server = self.into_server();
        async move {
            let (input, output, _closer) = bridge::blocking(input, output);
            let (input, output) = (Box::new(input), Box::new(output));
            let session = Session::start(&server?, Runtime::current()?, input, output)?;
            Ok(session.finished().await?)
        }
    }
}

impl<T: IntoServer> ServeStdio for T {}

fn open_stdio(server: &Server, runtime: Runtime) -> io::Result<std::sync::Arc<Session>> {
    let (input, output) = descriptors::take()?;
    #[cfg(unix)]
    descriptors::keep_panics_from_blocking();
    if input.is_terminal() {
        let end_of_input = if cfg!(windows) {
            "Ctrl-Z and Enter"
        } else {
            "Ctrl-D"
        };
        _ = writeln!(
            io::stderr(),
            "{} is an MCP server, and is waiting for JSON-RPC messages on stdin.\n\
             Add it to an MCP host, or press {end_of_input} to quit.",
            server.name()
        );
    }
    Session::start(server, runtime, Box::new(input), Box::new(output))
}
