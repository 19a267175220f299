"""The official conformance suite's required client scenarios, and those for client credentials.

The suite's exit status passes warnings and skips, so every check of every scenario is read.
"""

import json
import shlex
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from processes import DEADLINE_SECONDS, Json, binary
from requirement_sets import required

COUNTS = {"2025-11-25": 18, "2026-07-28": 32}
REQUIRED = [(revision, name) for revision in COUNTS for name in required("client", revision)]
CLIENT_CREDENTIALS = [(None, f"auth/client-credentials-{proof}") for proof in ("basic", "jwt")]
# Checks of the headers on the handshake's messages, which 2026-07-28 does not have.
INAPPLICABLE = {
    "ClientMcpMethodHeader_initialize",
    "ClientMcpMethodHeader_notifications_initialized",
}


def is_passed(check: Json) -> bool:
    if check["status"] == "SKIPPED":
        return check["name"] in INAPPLICABLE
    return check["status"] in ("SUCCESS", "INFO")


def run(revision: str | None, scenario: str, folder: Path) -> tuple[int, list[Json]]:
    """The suite's exit status, and its checks."""
    client = shlex.join(binary("fixture", "client", "conformance"))
    choice = ["--scenario", scenario, *(["--spec-version", revision] if revision else [])]
    suite = ["conformance", "client", "--command", client, *choice, "--output-dir", folder]
    ran = subprocess.run(suite, timeout=2 * DEADLINE_SECONDS, check=False)
    (results,) = folder.rglob("checks.json")
    return ran.returncode, json.loads(results.read_text())


def test_the_number_of_scenarios() -> None:
    assert Counter(revision for revision, _ in REQUIRED) == COUNTS


@pytest.mark.parametrize(("revision", "scenario"), REQUIRED + CLIENT_CREDENTIALS)
def test_every_check_passes(revision: str | None, scenario: str, tmp_path: Path) -> None:
    # A busy machine can make a reconnection later than the 200 ms that the suite allows.
    for attempt in range(3):
        status, checks = run(revision, scenario, tmp_path / str(attempt))
        faults = [check for check in checks if not is_passed(check)]
        if [fault["id"] for fault in faults] != ["client-sse-retry-timing"]:
            break
    assert faults == []
    assert any(check["status"] == "SUCCESS" for check in checks)
    assert status == 0
