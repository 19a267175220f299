"""Headless Chromium, and two hosts that show the page of an app in it."""

import json
import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, FrameLocator, Page, expect, sync_playwright

from processes import DEADLINE_SECONDS, Json, LineProcess

APPS = {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]}}
# The specification's default, without `'self'`: any request at all is a violation.
POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'"

FRAME = """html => {
    document.body.style.margin = 0;
    const frame = Object.assign(document.createElement("iframe"), { srcdoc: html });
    frame.sandbox = "allow-scripts";
    frame.style = "display: block; width: 100%; border: 0";
    window.heard = [];
    addEventListener("message", ({ data }) => {
        if (data.method !== "ui/notifications/size-changed") heard.push(data);
        else frame.style.height = `${data.params.height}px`;
    });
    document.body.append(frame);
}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    program = shutil.which("chromium")
    assert program, "Chromium is missing: run .ci/install"
    expect.set_options(timeout=DEADLINE_SECONDS * 1000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as it:
        yield it


@contextmanager
def inspector(servers: Json, folder: Path) -> Iterator[str]:
    """Runs the Inspector's web application for these servers, and yields its URL."""
    config = folder / "servers.json"
    config.write_text(json.dumps({"mcpServers": servers}))
    # It cannot choose its own port.
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "HOME": folder,
        "HOST": "127.0.0.1",
        "CLIENT_PORT": port,
        "MCP_SANDBOX_PORT": 0,
        "MCP_APP_ORIGIN_PORT": 0,
        "MCP_AUTO_OPEN_ENABLED": "false",
        "MCP_INSPECTOR_API_TOKEN": os.urandom(16).hex(),
    }
    command = ["env", *(f"{name}={value}" for name, value in settings.items())]
    command += ["mcp-inspector", "--web", "--config", str(config)]
    with LineProcess(command, subprocess.STDOUT) as process:
        while "Sandbox" not in process.read():
            pass
        yield f"http://127.0.0.1:{port}"


class ScriptedHost:
    """A host that passes on each message only when it is told to, so every state can be seen."""

    def __init__(self, tab: Page, server: LineProcess, tool: str, context: Json) -> None:
        self.tab, self.server, self.tool, self.ids = tab, server, tool, count()
        self.complaints: list[Any] = []
        tab.on("pageerror", lambda error: self.complaints.append(error))
        tab.on("console", lambda line: line.type == "error" and self.complaints.append(line.text))

        hello = {"protocolVersion": "2025-11-25", "capabilities": {"extensions": APPS}}
        self.ask("initialize", hello)
        [listing] = [it for it in self.ask("tools/list", {})["tools"] if it["name"] == tool]
        [page] = self.ask("resources/read", {"uri": listing["_meta"]["ui"]["resourceUri"]})[
            "contents"
        ]
        # The frame inherits the policy.
        tab.set_content(f'<meta http-equiv="Content-Security-Policy" content="{POLICY}"><body>')
        tab.evaluate(FRAME, page["text"])
        self.page: FrameLocator = tab.frame_locator("iframe")
        self.send(id=self.hear("ui/initialize")["id"], result={"hostContext": context})
        self.hear("ui/notifications/initialized")

    def ask(self, method: str, params: Json) -> Json:
        self.server.write(
            {"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params}
        )
        return json.loads(self.server.read())["result"]

    def send(self, **message: Any) -> None:
        self.tab.evaluate("it => frames[0].postMessage(it, '*')", {"jsonrpc": "2.0", **message})

    def notify(self, name: str, params: Json) -> None:
        self.send(method=f"ui/notifications/{name}", params=params)

    def hear(self, method: str | None) -> Json:
        """The page's next message, which must have this method."""
        message = self.tab.wait_for_function("() => heard.shift()").json_value()
        assert message.get("method") == method, message
        return message

    def show(self, arguments: Json) -> None:
        """Calls the page's tool, as a model would."""
        self.notify("tool-input", {"arguments": arguments})
        result = self.ask("tools/call", {"name": self.tool, "arguments": arguments})
        self.notify("tool-result", result)

    def pass_on_call(self) -> None:
        call = self.hear("tools/call")
        self.send(id=call["id"], result=self.ask("tools/call", call["params"]))

    def refuse_call(self, code: int, message: str) -> Json:
        call = self.hear("tools/call")
        self.send(id=call["id"], error={"code": code, "message": message})
        return call["params"]
