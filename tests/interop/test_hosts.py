"""Real hosts read the entries that `install` writes, and connect to them."""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from processes import DEADLINE_SECONDS, LineProcess, binary, http_fixture


@pytest.fixture(autouse=True)
def only_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this through .ci/shipping"


def in_home(home: Path, *command: str) -> list[str]:
    """With no account, and a bare PATH but for the Node that some hosts run on."""
    path = f"{Path(shutil.which('node')).parent}:/usr/bin:/bin"
    variables = [f"HOME={home}", f"PATH={path}", "GEMINI_CLI_TRUST_WORKSPACE=true"]
    return ["env", "--ignore-environment", f"--chdir={home}", *variables, *command]


def output(command: list[str]) -> str:
    return subprocess.check_output(
        command,
        stdin=subprocess.DEVNULL,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=DEADLINE_SECONDS,
    )


def marked_connected(listing: str) -> set[str]:
    lines = [line for line in listing.splitlines() if line.endswith(" Connected")]
    return {line.split(":")[0].split()[-1] for line in lines}


def claude_code(home: Path) -> set[str]:
    # Its package has a script that finds the program, for an install that runs no scripts.
    script = Path(
        os.environ["TOOLS"], "hosts/node_modules/@anthropic-ai/claude-code/cli-wrapper.cjs"
    )
    return marked_connected(output(in_home(home, "node", str(script), "mcp", "list")))


def gemini_cli(home: Path) -> set[str]:
    return marked_connected(output(in_home(home, shutil.which("gemini"), "mcp", "list")))


def codex(home: Path) -> set[str]:
    """`codex mcp list` starts nothing, so this asks the service behind its editor extension."""
    with LineProcess(in_home(home, shutil.which("codex"), "app-server")) as service:

        def ask(method: str, **params):
            service.write({"id": method, "method": method, "params": params})
            while (reply := json.loads(service.read())).get("id") != method:
                pass
            return reply["result"]

        ask("initialize", clientInfo={"name": "tests", "version": "1"})
        service.write({"method": "initialized"})
        servers = ask("mcpServerStatus/list")["data"]
        service.finish()
    return {server["name"] for server in servers if "add" in server["tools"]}


@pytest.mark.parametrize("connected", [claude_code, codex, gemini_cli])
def test_a_host_connects_to_what_is_installed_and_forgets_what_is_uninstalled(connected, tmp_path):
    def toolwright(verb: str, *rest: str):
        host = connected.__name__.replace("_", "-")
        assert "warning" not in output(in_home(tmp_path, *binary("toolwright", verb, host, *rest)))

    with http_fixture("showcase") as url:
        toolwright("install", "--env", "CITY=杭州", "--", *binary("mini"))
        toolwright("install", "--name", "remote", "--url", url, "--header", "X-Key: a")
        toolwright("install", "--name", "live", "--dev", "--", *binary("mini"))
        assert connected(tmp_path) == {"mini", "remote", "live"}
        toolwright("uninstall", "mini")
        assert connected(tmp_path) == {"remote", "live"}
