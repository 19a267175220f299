"""Replicas behind plain round robin, judged by the official clients and the conformance suite."""

import json
import os
import shlex
import socket
import subprocess
from collections import defaultdict
from contextlib import ExitStack
from http.client import HTTPConnection
from unittest.mock import patch
from urllib.parse import urlsplit

import pytest

from deployment import Valkey, balanced, eventually, nginx, replica, requests, settings
from driver import JUDGES, STATELESS, YES, Refused
from processes import DEADLINE_SECONDS, LineProcess, binary
from test_conformance import REQUIRED_COUNT, SCENARIOS, TASKS, faults, run_suite

TASTE = {"action": "accept", "content": {"cuisine": "清淡", "budget": 150}}

stateless_clients = pytest.mark.parametrize(
    "connect", [judge for judge in JUDGES if judge.revision == STATELESS], ids=str, indirect=True
)


@pytest.fixture
def balance(tmp_path):
    """Starts the showcase once for each environment, and gives nginx's URL."""
    with ExitStack() as running:
        yield lambda *each: running.enter_context(balanced(tmp_path, "showcase", each))


@pytest.fixture(scope="module")
def store():
    with Valkey() as store:
        yield store


@stateless_clients
def test_the_rounds_of_a_call_land_on_different_replicas(balance, connect, tmp_path):
    url = balance(settings(), settings())
    assert connect(url).text("dinner", {}, TASTE, YES) == "清淡 for 150: booked"

    def rounds():
        return [address for name, address, _ in requests(tmp_path) if name == "dinner"]

    eventually(lambda: len(rounds()) >= 3)
    first, second, third = rounds()
    assert first == third != second


@stateless_clients
def test_replicas_with_different_keys_refuse_each_other_s_rounds(balance, connect):
    url = balance(settings("k"), settings("x"))
    with pytest.raises(Refused, match="requestState"):
        connect(url).text("dinner", {}, TASTE, YES)


def test_three_replicas_with_a_store_are_one_server(store, balance, connect):
    client = connect(balance(*[settings(store=store.url)] * 3))
    client.order("follow", uri="note://1")
    for _ in range(3):
        assert client.text("dinner", {}, TASTE, YES) == "清淡 for 150: booked"
        client.call("toggle")
        assert client.next_event("updated") == {"uri": "note://1"}
        client.next_event("toolsChanged")


@pytest.fixture(scope="module")
def conformance(store, tmp_path_factory):
    """For each revision, the checks of each scenario and what nginx logged."""

    def run(revision):
        folder = tmp_path_factory.mktemp(revision)
        server = balanced(folder, "conformance", [settings(store=store.url)] * 3)
        return run_suite(server, folder, "--requirements", revision), requests(folder)

    return {revision: run(revision) for revision in REQUIRED_COUNT}


@pytest.mark.parametrize(("revision", "scenario"), SCENARIOS)
def test_scenario(conformance, revision, scenario):
    found = faults(conformance[revision][0].get(scenario, []))
    assert not found, "\n".join(found)


def test_the_sessions_of_the_scenarios_were_spread_over_the_replicas(conformance):
    replicas = defaultdict(set)
    for _, address, session in conformance["2025-11-25"][1]:
        replicas[session].add(address)
    assert sum(len(each) == 3 for each in replicas.values()) >= 20


@pytest.mark.parametrize("scenario", TASKS)
def test_tasks_with_requests_that_alternate_between_two_replicas(store, tmp_path, scenario):
    server = balanced(tmp_path, "conformance", [settings(store=store.url)] * 2)
    found = faults(run_suite(server, tmp_path, "--scenario", scenario)[scenario])
    assert not found, "\n".join(found)
    addresses = [address for _, address, _ in requests(tmp_path)]
    assert len(set(addresses)) == min(len(addresses), 2)


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """A store with TLS and passwords. Gives its port, and the certificates of two authorities."""
    folder = tmp_path_factory.mktemp("tls")

    def certify(name, *options):
        command = shlex.split(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        )
        files = ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
        subprocess.run([*command, *files, *options], cwd=folder, capture_output=True, check=True)

    certify("ours")
    certify("other")
    extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    certify("store", "-CA", "ours.pem", "-CAkey", "ours.key", *extensions)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with Valkey(
        *["--bind", "127.0.0.1", "--tls-port", str(port), "--tls-auth-clients", "no"],
        *["--tls-cert-file", folder / "store.pem", "--tls-key-file", folder / "store.key"],
        *["--requirepass", "p@ss/词"],
        # As the manual has it.
        *shlex.split("--user ann on >secret ~showcase:* &showcase:* +@all -@dangerous"),
    ):
        yield port, folder


@pytest.mark.parametrize(
    ("login", "authority", "problem"),
    [
        (":p%40ss%2F%E8%AF%8D@", "ours", None),
        ("ann:secret@", "ours", None),
        ("ann:wrong@", "ours", "WRONGPASS"),
        ("", "ours", "NOAUTH"),
        ("ann:secret@", "other", "cannot be reached"),
    ],
)
def test_tls_and_passwords(guarded, login, authority, problem):
    port, folder = guarded
    environment = settings(store=f"rediss://{login}127.0.0.1:{port}")
    environment["SSL_CERT_FILE"] = str(folder / f"{authority}.pem")
    initialize = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}
    with replica("showcase", environment) as address:
        connection = HTTPConnection(address, timeout=DEADLINE_SECONDS)
        headers = {"content-type": "application/json"}
        connection.request("POST", "/mcp", json.dumps(initialize), headers)
        response = connection.getresponse()
        body = response.read().decode()
    assert response.status == (503 if problem else 200), body
    assert (problem or "serverInfo") in body


@pytest.fixture
def team(store, tmp_path):
    """Two replicas of the example, behind an nginx that signs in as one user."""
    team = binary("team", "--db", tmp_path / "team.db")
    key = subprocess.check_output([*team, "key", "ann"], text=True).strip()
    team += ["--listen", "127.0.0.1:0", "--redis", store.url]
    refused = subprocess.run(team, capture_output=True, text=True, check=False)
    assert "TEAM_STATE_KEY" in refused.stderr

    with ExitStack() as running, patch.dict(os.environ, TEAM_STATE_KEY="k" * 32):
        replicas = [running.enter_context(LineProcess(team, subprocess.STDOUT)) for _ in range(2)]
        addresses = [urlsplit(each.read().split()[-1]).netloc for each in replicas]
        signed_in = f'proxy_set_header Authorization "Bearer {key}";'
        yield running.enter_context(nginx(tmp_path, addresses, signed_in))


def test_the_team_example_as_replicas(team, connect):
    client = connect(team)
    client.call("note_add", {"text": "杭州"})
    assert client.text("note_export", {}) == "# ann's notes\n\n## Note 1\n\n杭州\n"
