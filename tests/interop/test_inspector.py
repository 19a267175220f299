"""The Inspector's `--strict` lint has no complaint about any example, and skills pass `--verify`."""

import json
import os
import re
import subprocess
import sys

import pytest

from processes import DEADLINE_SECONDS, binary, example_command, hub, remote_example

# Lists a tool whose argument has a boolean for its schema.
FAULTY_SERVER = """
import json, sys
tool = {"name": "bad", "inputSchema": {"type": "object", "properties": {"any": True}}}
result = {
    "protocolVersion": "2025-11-25",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "faulty", "version": "1"},
    "tools": [tool],
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def inspect(place, folder, method="tools/list", check="--strict"):
    # From a file, or the Inspector would take the server's options for its own.
    config = folder / "servers.json"
    if isinstance(place, str):
        server = {"type": "http", "url": place}
    else:
        server = {"command": place[0], "args": place[1:]}
    config.write_text(json.dumps({"mcpServers": {"server": server}}))
    target = ["--config", config, "--server", "server"]
    return subprocess.run(
        ["mcp-inspector", "--cli", *target, "--method", method, check],
        env=os.environ | {"HOME": str(folder)},
        capture_output=True,
        text=True,
        timeout=DEADLINE_SECONDS,
        check=False,
    )


def complaints(verdict):
    """A mere warning leaves the exit status at 0, so all but its notice on secrets counts."""
    notice = re.compile(r"\[mcp-inspector\] .*secret", re.IGNORECASE)
    return [line for line in verdict.stderr.splitlines() if not notice.match(line)]


def assert_no_complaint(place, folder):
    verdict = inspect(place, folder)
    assert (verdict.returncode, complaints(verdict)) == (0, [])
    assert json.loads(verdict.stdout)["tools"]


@pytest.mark.parametrize("name", ["mini", "trave", "weather", "poi", "note", "showcase"])
def test_no_complaint(name, tmp_path):
    data = tmp_path / "data"
    if name == "trave":
        # So that it lists its third tool.
        data.touch()
    command = binary("fixture", name) if name == "showcase" else example_command(name, data)
    assert_no_complaint(command, tmp_path)


def test_no_complaint_over_http(tmp_path):
    with remote_example() as url:
        assert_no_complaint(url, tmp_path)


def test_a_fault_would_be_reported(tmp_path):
    verdict = inspect([sys.executable, "-c", FAULTY_SERVER], tmp_path)
    assert any("properties.any" in line for line in complaints(verdict))


def assert_verified(command, folder, files):
    verdict = inspect(command, folder, "skills/list", "--verify")
    assert verdict.returncode == 0, verdict
    report = json.loads(verdict.stdout)
    assert [file["status"] for file in report["files"]] == ["verified"] * files
    assert report["conformance"] == report["frontmatter"] == []


def test_the_skill_of_poi_is_verified(tmp_path):
    assert_verified(example_command("poi", tmp_path / "data"), tmp_path, files=2)


def test_a_skill_is_verified_through_the_hub(tmp_path):
    servers = {"mini": binary("mini"), "poi": example_command("poi", tmp_path / "data")}
    (tmp_path / "hub").mkdir()
    assert_verified(hub(tmp_path / "hub", servers), tmp_path, files=2)


def test_a_skill_that_was_saved_on_windows_is_verified(tmp_path):
    fields = "name: pack\nmetadata:\n  country: no\n  version: 1.0\n  made: 2030-05-01\n"
    fields += "  code: 007\n  size: 1_000\ndescription: |\n  收拾行李\n"
    skill = tmp_path / "pack"
    (skill / "清单 {1}").mkdir(parents=True)
    (skill / "SKILL.md").write_text(f"---\n{fields}---\nPack.\n", "utf-8-sig", newline="\r\n")
    (skill / "清单 {1}/a#b.csv").write_text("毛巾,1\n", "utf-8-sig", newline="\r\n")
    (skill / "tag.png").write_bytes(b"\x89PNG")
    (skill / "empty").touch()
    assert_verified(binary("fixture", "skill", skill), tmp_path, files=4)
