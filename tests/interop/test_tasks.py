"""Long jobs, with the official client that has tasks and with those that lack them."""

import json
import re
import subprocess

from driver import OFFICIAL, YES
from processes import DEADLINE_SECONDS, http_fixture


def said(program, *arguments):
    command = ["node", OFFICIAL / program, *arguments]
    output = subprocess.check_output(command, timeout=DEADLINE_SECONDS)
    return [json.loads(line) for line in output.splitlines()]


def test_the_tasks_client_completes_answers_and_cancels():
    with http_fixture("jobs") as url:
        assert said("tasks_client.ts", url) == [
            {"task": [{"type": "text", "text": '{"number":7}'}]},
            {"task": [{"type": "text", "text": "wrapped: true"}]},
            {"status": "cancelled"},
        ]


def test_a_client_that_waits_two_seconds_gets_the_result_of_ten(serve):
    server = serve("jobs")
    first, *waits, last = said("impatient_client.ts", *[server] if "http:" in server else server)
    assert (first, last) == ({"survey": None}, {"task_result": {"number": 7}})
    assert len(waits) >= 4
    assert all(wait == {"task_result": None} for wait in waits)


def test_task_result_asks_the_task_s_question(serve, connect):
    client = connect(serve("jobs"))
    text = client.text("pack", {})
    while advice := re.search(r"\{.*?\}", text):
        text = client.text("task_result", json.loads(advice[0]), YES)
    assert text == "wrapped: true"
