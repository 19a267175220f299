"""The workspace's binaries, and processes that speak in lines."""

import json
import os
import queue
import subprocess
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Self

Json = dict[str, Any]

# Only a failure waits this long.
DEADLINE_SECONDS = 60


def binary(name: str, *arguments: str | Path) -> list[str]:
    return [str(Path(os.environ["BIN"], name)), *map(str, arguments)]


def example_command(name: str, data: Path) -> list[str]:
    """An example on stdio. If it keeps data, then in the file `data`."""
    option = {"trave": "--notebook", "poi": "--bookings", "note": "--db"}.get(name)
    return binary(name, option, data) if option else binary(name)


def hub(folder: Path, servers: dict[str, list[str]], *options: str) -> list[str]:
    """The command of a hub in front of these commands. Its file is written into `folder`."""
    entries = {key: {"command": words[0], "args": words[1:]} for key, words in servers.items()}
    (config := folder / "servers.json").write_text(json.dumps({"mcpServers": entries}))
    return binary("toolwright", "hub", "--startup-wait", "60", "--config", config, *options)


class LineProcess:
    """A child whose lines are read with a deadline."""

    def __init__(self, command: list[str], stderr: int | None = None) -> None:
        self.command = command
        self.child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, encoding="utf-8"
        )
        self.lines: queue.Queue[str] = queue.Queue()
        threading.Thread(target=self._pump, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.child.kill()
        self.child.wait()
        self.child.stdin.close()

    def write(self, message: Any) -> None:
        print(
            message if isinstance(message, str) else json.dumps(message),
            file=self.child.stdin,
            flush=True,
        )

    def read(self) -> str:
        try:
            line = self.lines.get(timeout=DEADLINE_SECONDS)
        except queue.Empty:
            raise TimeoutError(f"{self.command} has fallen silent") from None
        if not line:
            self.lines.put(line)
            raise EOFError(f"{self.command} has closed its output")
        return line

    def finish(self) -> list[str]:
        """Closes the input, expects a clean exit, and returns the lines that were not read."""
        self.child.stdin.close()
        rest = list(iter(lambda: self.lines.get(timeout=DEADLINE_SECONDS), ""))
        assert self.child.wait(DEADLINE_SECONDS) == 0
        return rest

    def _pump(self) -> None:
        try:
            with self.child.stdout as output:
                for line in output:
                    self.lines.put(line)
        finally:
            self.lines.put("")


@contextmanager
def http_server(command: list[str]) -> Iterator[str]:
    """Runs a server that prints its URL as its first line, and yields that."""
    with LineProcess(command) as server:
        yield server.read().strip()


def http_fixture(mode: str) -> AbstractContextManager[str]:
    return http_server(binary("fixture", f"{mode}-http", "127.0.0.1:0"))


@contextmanager
def remote_example() -> Iterator[str]:
    """Runs the example that is on HTTP by itself, and yields the URL that it names on stderr."""
    with LineProcess(binary("remote", "--listen", "127.0.0.1:0"), subprocess.STDOUT) as server:
        yield server.read().split()[-1]


@contextmanager
def http_hub(folder: Path, servers: dict[str, list[str]]) -> Iterator[str]:
    """Runs a hub on HTTP, and yields the URL that it names on stderr."""
    with LineProcess(hub(folder, servers, "--http", "127.0.0.1:0"), subprocess.STDOUT) as server:
        yield next(line for line in iter(server.read, "") if "is serving" in line).split()[-1]
