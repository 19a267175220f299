"""Valkey, replicas of the fixture, and nginx's plain round robin before them."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self
from unittest.mock import patch
from urllib.parse import urlsplit

from processes import DEADLINE_SECONDS, http_fixture

CONFIGURATION = """
daemon off;
pid nginx.pid;
events {{}}
http {{
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    log_format calls '$http_mcp_name $upstream_addr $http_mcp_session_id';
    access_log calls.log calls;
    upstream replicas {{ {servers} }}
    server {{
        listen 127.0.0.1:{port};
        location / {{
            proxy_pass http://replicas;
            proxy_http_version 1.1;
            proxy_set_header Host $http_host;
            {more}
        }}
    }}
}}
"""


def eventually(has_happened: Callable[[], object]) -> None:
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not has_happened():
        assert time.monotonic() < deadline, "what the test waits for did not happen"
        time.sleep(0.02)


class Valkey:
    """A server on a socket in a folder of its own, where its data outlasts a restart."""

    def __init__(self, *options: str | Path) -> None:
        self.folder = tempfile.TemporaryDirectory()
        self.socket = Path(self.folder.name, "socket")
        self.url = f"redis+unix://{self.socket}"
        self.options = ["--port", "0", "--save", "", "--unixsocket", self.socket, *options]

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self.folder.cleanup()

    def start(self) -> None:
        self.child = subprocess.Popen(
            ["valkey-server", *self.options], cwd=self.folder.name, stdout=subprocess.DEVNULL
        )
        eventually(lambda: self.ask("PING").startswith(("PONG", "NOAUTH")))

    def kill(self) -> None:
        self.child.kill()
        self.child.wait()

    def ask(self, *command: str) -> str:
        client = ["valkey-cli", "-s", self.socket, *command]
        return subprocess.run(client, capture_output=True, text=True, check=False).stdout.strip()


def settings(key: str = "k", store: str | None = None) -> dict[str, str]:
    """The environment of a replica."""
    shared = {"TOOLWRIGHT_REDIS_URL": store} if store else {}
    return {"TOOLWRIGHT_STATE_KEY": key * 32} | shared


@contextmanager
def replica(mode: str, environment: dict[str, str]) -> Iterator[str]:
    """Gives its address."""
    with ExitStack() as running:
        with patch.dict(os.environ, environment):
            url = running.enter_context(http_fixture(mode))
        yield urlsplit(url).netloc


@contextmanager
def nginx(folder: Path, replicas: list[str], more: str = "") -> Iterator[str]:
    """Hands nginx a socket that listens already, so there is no port to lose or to wait for."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port, descriptor = listener.getsockname()[1], listener.fileno()
        listener.setblocking(False)
        servers = " ".join(f"server {address};" for address in replicas)
        configuration = CONFIGURATION.format(servers=servers, port=port, more=more)
        (folder / "nginx.conf").write_text(configuration)
        child = subprocess.Popen(
            ["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"],
            env=os.environ | {"NGINX": f"{descriptor};"},
            pass_fds=[descriptor],
        )
    try:
        yield f"http://127.0.0.1:{port}/mcp"
    finally:
        # Not killed, which would leave its worker behind.
        child.terminate()
        child.wait()


@contextmanager
def balanced(folder: Path, mode: str, environments: list[dict[str, str]]) -> Iterator[str]:
    """Starts a replica for each environment, and nginx. Gives its URL."""
    with ExitStack() as running:
        replicas = [running.enter_context(replica(mode, each)) for each in environments]
        yield running.enter_context(nginx(folder, replicas))


def requests(folder: Path) -> list[list[str]]:
    """The `Mcp-Name`, replica and session of each request, logged just after it was answered."""
    return [line.rsplit(" ", 2) for line in (folder / "calls.log").read_text().splitlines()]
