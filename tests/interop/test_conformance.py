"""The official conformance suite passes, with no warning and nothing skipped.

Its exit status ignores warnings and unscored scenarios, and it prints a tick for a skipped one.
So the verdict is taken from the checks that it saves.
"""

import json
import re
import subprocess

import pytest

from processes import binary, http_fixture, http_hub, http_server
from requirement_sets import required

REQUIRED_COUNT = {"2025-11-25": 30, "2026-07-28": 37}
# The tenth, of notifications, always skips itself.
TASKS = [
    "tasks-capability-negotiation",
    "tasks-dispatch-and-envelope",
    "tasks-lifecycle",
    "tasks-mrtr-composition",
    "tasks-mrtr-input",
    "tasks-request-headers",
    "tasks-request-state-removal",
    "tasks-required-task-error",
    "tasks-wire-fields",
]
# Unscored by the suite, and demanded here. Toolwright does not offer to resume a stream.
ALSO_DEMANDED = {
    "2025-11-25": ["json-schema-2020-12", "server-session-lifecycle"],
    "2026-07-28": [
        "json-schema-2020-12",
        "http-header-validation",
        "http-custom-header-server-validation",
        *TASKS,
    ],
}
SCENARIOS = [
    (revision, name)
    for revision, more in ALSO_DEMANDED.items()
    for name in required("server", revision) + more
]


def run_suite(server, folder, *options):
    """The checks of each scenario that ran."""
    with server as url:
        command = ["conformance", "server", "--url", url, "--output-dir", folder, *options]
        subprocess.run(command, stdout=subprocess.DEVNULL, timeout=600, check=False)
    return {
        re.fullmatch(r"server-(.+)-\d{4}-\d\d-\d\dT.*", path.parent.name)[1]: json.loads(
            path.read_text()
        )
        for path in folder.glob("*/checks.json")
    }


def faults(checks):
    found = [
        f"{check['status']} {check['id']}: {check.get('errorMessage') or check['description']}"
        for check in checks
        if check["status"] not in {"SUCCESS", "INFO"}
    ]
    has_succeeded = any(check["status"] == "SUCCESS" for check in checks)
    return found if found or has_succeeded else ["nothing was checked"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return {
        revision: run_suite(
            http_fixture("conformance"),
            tmp_path_factory.mktemp(revision),
            "--requirements",
            revision,
        )
        for revision in REQUIRED_COUNT
    }


@pytest.mark.parametrize("revision", REQUIRED_COUNT)
def test_the_number_of_required_scenarios(revision):
    assert len(set(required("server", revision))) == REQUIRED_COUNT[revision]


@pytest.mark.parametrize(("revision", "scenario"), SCENARIOS)
def test_scenario(results, revision, scenario):
    found = faults(results[revision].get(scenario, []))
    assert not found, "\n".join(found)


@pytest.fixture(scope="module")
def results_through_the_hub(tmp_path_factory):
    # With a second server, every name and URI has to be looked up.
    servers = {"other": binary("fixture", "showcase"), "own": binary("fixture", "conformance")}
    return {
        revision: run_suite(
            http_hub(tmp_path_factory.mktemp("hub"), servers),
            tmp_path_factory.mktemp(revision),
            "--requirements",
            revision,
        )
        for revision in REQUIRED_COUNT
    }


@pytest.mark.parametrize(("revision", "scenario"), SCENARIOS)
def test_scenario_through_the_hub(results_through_the_hub, revision, scenario):
    found = faults(results_through_the_hub[revision].get(scenario, []))
    assert not found, "\n".join(found)


@pytest.mark.parametrize("part", ["enumeration", "manifest", "directory"])
def test_the_skill_of_poi(part, tmp_path):
    scenario, poi = f"sep-2640-skills-{part}", binary("examples-http", "poi", tmp_path / "data")
    assert faults(run_suite(http_server(poi), tmp_path, "--scenario", scenario)[scenario]) == []


def test_a_server_without_the_scenarios_tool_fails(tmp_path):
    scenario = "tools-call-image"
    checks = run_suite(http_fixture("showcase"), tmp_path, "--scenario", scenario)
    [fault, *_] = faults(checks[scenario])
    assert fault.startswith("FAILURE")
