"""Our client and command, against servers on the official SDKs, in each era that they speak."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from processes import DEADLINE_SECONDS, LineProcess, binary

HERE = Path(__file__).parent
SERVERS = {
    "python": [sys.executable, str(HERE / "python_server.py")],
    "typescript": ["node", "--no-warnings", str(HERE / "typescript_server.ts")],
    "typescript-1": ["node", "--no-warnings", str(HERE / "typescript_1_server.ts")],
}
# The server, the revision to ask for, and the one that must be agreed on.
ERAS = [
    ("python", "auto", "2026-07-28"),
    ("python", "2025-11-25", "2025-11-25"),
    ("typescript", "auto", "2026-07-28"),
    ("typescript", "2025-11-25", "2025-11-25"),
    ("typescript-1", "auto", "2025-11-25"),
]
TOOLS = ["add", "route", "greet", "count", "hang", "aftermath", "grow"]


@pytest.fixture(params=["stdio", "http"])
def place(request: pytest.FixtureRequest, server: str) -> Iterator[list[str]]:
    """The command of `server`, or a list of only its URL."""
    command = [*SERVERS[server], request.param]
    if request.param == "stdio":
        yield command
    else:
        with LineProcess(command) as running:
            yield [running.read().strip()]


def output_of(command: list[str]) -> str:
    ran = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        timeout=2 * DEADLINE_SECONDS,
        check=True,
    )
    return ran.stdout


@pytest.mark.parametrize(("server", "asked", "agreed"), ERAS)
def test_the_client_uses_every_feature(place: list[str], asked: str, agreed: str) -> None:
    seen = json.loads(output_of(binary("fixture", "client", "tour", asked, *place)))
    assert "missing" in seen.pop("refusal")
    assert seen == {
        "revision": agreed,
        "instructions": "For trying clients.",
        "tools": TOOLS,
        "sum": "42",
        "region": "杭州",
        "greeting": "Hello, WHO?",
        "progress": [[1, 2], [2, 2]],
        "cancellation": "cancelled",
        "resources": ["note://first"],
        "note": "早饭 12",
        "prompts": ["plan"],
        "plan": "Plan a day in 杭州.",
        "tools_after_change": [*TOOLS, "extra"],
        "is_shutdown_clean": True,
    }


def toolwright(*arguments: str) -> list[str]:
    return binary("toolwright", *arguments)


@pytest.mark.parametrize(("server", "asked", "agreed"), ERAS)
def test_the_command_lists_and_calls(place: list[str], asked: str, agreed: str) -> None:
    options = [] if asked == "auto" else ["--revision", asked]
    options += ["--url" if len(place) == 1 else "--", *place]

    listing = json.loads(output_of(toolwright("list", "--json", *options)))
    assert listing["server"]["revision"] == agreed
    assert [tool["name"] for tool in listing["tools"]] == TOOLS
    assert [prompt["name"] for prompt in listing["prompts"]] == ["plan"]
    assert "42" in output_of(toolwright("call", "add", "a=2", "b=40", *options))
    assert "杭州" in output_of(toolwright("call", "route", "region=杭州", *options))


@pytest.mark.parametrize("server", ["python", "typescript"])
def test_a_server_that_starts_after_both_openings_are_sent_is_still_modern(
    server: str, tmp_path: Path
) -> None:
    hold_back = """if mkdir "$0" 2>/dev/null; then
        read -r probe; read -r handshake; (printf '%s\\n' "$probe" "$handshake"; cat) | "$@"
    else exec "$@"; fi"""
    slow = ["sh", "-c", hold_back, str(tmp_path / "started"), *SERVERS[server], "stdio"]
    seen = json.loads(output_of(binary("fixture", "client", "tour", "auto", *slow)))
    assert (seen["revision"], seen["greeting"]) == ("2026-07-28", "Hello, WHO?")


def test_a_server_on_the_deprecated_transport_is_found_and_used(tmp_path: Path) -> None:
    with LineProcess([*SERVERS["python"], "sse"]) as running:
        url, config = running.read().strip(), tmp_path / "servers.json"
        seen = json.loads(output_of(binary("fixture", "client", "tour", "auto", url)))
        config.write_text(json.dumps({"old": {"type": "sse", "url": url}}))
        assert "42" in output_of(toolwright("call", "add", "a=2", "b=40", "--config", str(config)))
    assert (seen["revision"], seen["greeting"]) == ("2025-11-25", "Hello, WHO?")
    assert (seen["cancellation"], seen["tools_after_change"]) == ("cancelled", [*TOOLS, "extra"])


@pytest.mark.parametrize("server", ["everything", "filesystem", *SERVERS])
def test_check_finds_no_error_in_a_server_that_hosts_accept(server: str, tmp_path: Path) -> None:
    published = {
        "everything": ["mcp-server-everything"],
        "filesystem": ["mcp-server-filesystem", str(tmp_path)],
    }
    command = published.get(server) or [*SERVERS[server], "stdio"]
    report = json.loads(output_of(toolwright("check", "--json", "--", *command)))
    problems = [warning["problem"] for warning in report["warnings"]]
    assert (report["errors"], len(problems)) == ([], len(set(problems)))
    assert report["tools"] >= len(TOOLS)


def test_https_needs_a_certificate_that_is_trusted(tmp_path: Path) -> None:
    certificate, key = str(tmp_path / "certificate.pem"), str(tmp_path / "key.pem")
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    output_of([*request.split(), *extensions.split(), "-out", certificate, "-keyout", key])

    with LineProcess([*SERVERS["python"], "https", certificate, key]) as running:
        call = toolwright("call", "add", "a=2", "b=40", "--url", running.read().strip())
        trusting = {**os.environ, "SSL_CERT_FILE": certificate}
        trusted, untrusted = (
            subprocess.run(call, env=env, capture_output=True, text=True, check=False)
            for env in (trusting, None)
        )
    assert "42" in trusted.stdout
    assert untrusted.returncode != 0
    assert "certificate" in untrusted.stderr
