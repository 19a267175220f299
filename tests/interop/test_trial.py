"""A thousand tasks, while replicas are killed, paused and restarted, and the store is too.

The seed chooses the jobs and the order of the mishaps: `TRIAL_SEED=2 .ci/replicas -k trial -s`.
"""

import json
import os
import random
import signal
import subprocess
import time
from collections import Counter
from contextlib import ExitStack
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from deployment import Valkey, settings
from processes import Json, binary

TASKS = 1000
SETTLED_WITHIN = 30
# Longer than the default lease, so that the others take the paused replica for dead.
PAUSE = 22
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {
        "extensions": {"io.modelcontextprotocol/tasks": {}}
    },
}


class Replica:
    def __init__(self, environment: dict[str, str], running: ExitStack) -> None:
        self.child = subprocess.Popen(
            binary("fixture", "jobs-http"),
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        running.enter_context(self.child)
        running.callback(self.child.kill)
        self.address = urlsplit(self.child.stdout.readline()).netloc
        self.died: float | None = None

    def ask(self, method: str, name: str, params: Json) -> Json | None:
        """The result, or nothing while the store is down. A task that is unknown fails the test."""
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": META}}
        headers = {"content-type": "application/json", "accept": "application/json"}
        headers |= {"mcp-protocol-version": "2026-07-28", "mcp-method": method, "mcp-name": name}
        connection = HTTPConnection(self.address, timeout=SETTLED_WITHIN)
        try:
            connection.request("POST", "/mcp", json.dumps(message), headers)
            reply = json.load(connection.getresponse())
        except (OSError, HTTPException):
            return None
        finally:
            connection.close()
        assert "result" in reply or "Tasks are unavailable" in reply["error"]["message"], reply
        return reply.get("result")


def test_trial(tmp_path):
    chance, ledger = random.Random(os.environ.get("TRIAL_SEED", "1")), tmp_path / "ledger"
    ledger.touch()
    mishaps = ["kill", "kill", "kill", "pause", "terminate", "terminate", "store", "store"]
    chance.shuffle(mishaps)
    tasks, ends, delays, paused = {}, {}, [], []

    with ExitStack() as running:
        store = running.enter_context(Valkey("--appendonly", "yes"))
        environment = settings(store=store.url) | {"TOOLWRIGHT_LEDGER": str(ledger)}
        live = [Replica(environment, running) for _ in range(3)]

        def suffer(mishap):
            if mishap == "store":
                store.kill()
                time.sleep(1)
                return store.start()
            victim = live.pop(chance.randrange(len(live)))
            signals = {"kill": signal.SIGKILL, "pause": signal.SIGSTOP, "terminate": signal.SIGTERM}
            victim.child.send_signal(signals[mishap])
            victim.died = time.monotonic()
            paused.extend([victim] * (mishap == "pause"))
            live.append(Replica(environment, running))

        def look_at(number):
            task_id, _, home = tasks[number]
            task = random.choice(live).ask("tasks/get", task_id, {"taskId": task_id})
            if task and (number in ends or task["status"] != "working"):
                end = task["status"], task.get("result"), task.get("error")
                if number not in ends and home.died:
                    delays.append(time.monotonic() - home.died)
                assert ends.setdefault(number, end) == end
            return task

        def look_around():
            for victim in paused:
                if time.monotonic() > victim.died + PAUSE:
                    victim.child.send_signal(signal.SIGCONT)
            for number in tasks.keys() - ends.keys():
                look_at(number)

        number = 0
        while len(tasks) < TASKS:
            number, tool, home = (
                number + 1,
                chance.choice(["survey", "charge"]),
                chance.choice(live),
            )
            arguments = {"number": number, "milliseconds": chance.choice([0, 200, 1000, 3000])}
            begun = home.ask("tools/call", tool, {"name": tool, "arguments": arguments})
            if not begun:
                time.sleep(0.1)
                continue
            tasks[number] = begun["taskId"], tool, home
            if len(tasks) % 120 == 0:
                look_around()
                suffer(mishaps.pop())

        deadline = time.monotonic() + 3 * SETTLED_WITHIN
        while len(ends) < TASKS or time.monotonic() < paused[0].died + PAUSE + 5:
            assert time.monotonic() < deadline, f"{TASKS - len(ends)} tasks have not ended"
            look_around()
            time.sleep(0.5)
        # The paused replica has woken and ended its work, which must have changed nothing.
        assert all(look_at(number) for number in tasks)

    runs = Counter(ledger.read_text().splitlines())
    for number, (_, tool, _) in tasks.items():
        status, result, error = ends[number]
        if status == "completed":
            assert result["structuredContent"] == {"number": number}
            assert runs[f"{number} done"] >= 1
        else:
            assert "may or may not have happened" in error["message"]
            assert tool == "charge" or runs[str(number)] >= 2
        assert tool == "survey" or runs[str(number)] <= 1
    repeated = sum(runs[str(number)] > 1 for number in tasks)
    statuses = Counter(status for status, _, _ in ends.values())
    print(f"{dict(statuses)}, {repeated} repeated, the slowest settled in {max(delays):.1f} s")
    assert repeated and statuses["failed"]
    assert max(delays) < SETTLED_WITHIN
