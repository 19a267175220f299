"""What the feature `otel` sends, held against OpenTelemetry's conventions for MCP."""

import json
import os
import socket
import subprocess
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from receiver import Receiver, attributes

TRACED, TOOLWRIGHT = (str(Path(os.environ["BIN"], name)) for name in ["traced", "toolwright"])
ERAS = ["2025-11-25", "2026-07-28"]
BUCKETS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300]
# A trace and a span, for `_meta` and for the header.
IN_META, IN_HEADER = ("1" * 32, "2" * 16), ("3" * 32, "4" * 16)


@pytest.fixture
def receiver() -> Iterator[Receiver]:
    with Receiver() as receiver:
        yield receiver
        receiver.shutdown()


def environment(endpoint: str, service: str, **more: str) -> dict[str, str]:
    """Nothing is sent on a timer, so whatever arrives was flushed at exit."""
    return {
        "OTEL_EXPORTER_OTLP_ENDPOINT": endpoint,
        "OTEL_SERVICE_NAME": service,
        "OTEL_BSP_SCHEDULE_DELAY": "600000",
        "OTEL_METRIC_EXPORT_INTERVAL": "600000",
        **more,
    }


def run(
    command: list[str], env: dict[str, str], lines: list[dict] | None = None
) -> subprocess.CompletedProcess:
    text = "".join(json.dumps(line) + "\n" for line in lines or [])
    return subprocess.run(
        command, env=env, input=text, capture_output=True, text=True, timeout=60, check=False
    )


def call(id: int | str, tool: str, meta: dict | None = None, **arguments: object) -> dict:
    params = {"name": tool, "arguments": arguments, "_meta": meta or {}}
    return {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}


def traceparent(ids: tuple[str, str]) -> str:
    return f"00-{ids[0]}-{ids[1]}-01"


@contextmanager
def http_server(receiver: Receiver) -> Iterator[str]:
    env = environment(receiver.url, "server")
    with subprocess.Popen([TRACED, "http"], env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def through_hub(receiver: Receiver, folder: Path, revision: str, tool: str, entry: dict) -> str:
    config = folder / "servers.json"
    config.write_text(json.dumps({"servers": {"one": entry}}))
    hub = ["/usr/bin/env", "OTEL_SERVICE_NAME=hub", TOOLWRIGHT, "hub", "--config", str(config)]
    return run([TRACED, "client", revision, tool, *hub], environment(receiver.url, "client")).stdout


STDIO_ENTRY = {"command": TRACED, "args": ["stdio"], "env": {"OTEL_SERVICE_NAME": "server"}}


@pytest.mark.parametrize("revision", ERAS)
def test_one_trace_crosses_the_client_the_hub_and_a_server(
    receiver: Receiver, tmp_path: Path, revision: str
) -> None:
    assert through_hub(receiver, tmp_path, revision, "echo", STDIO_ENTRY) == "a secret\n"

    [innermost] = receiver.named("server", "own work")
    assert receiver.ancestry(innermost) == [
        ("client", "INTERNAL", "turn"),
        ("client", "CLIENT", "tools/call echo"),
        ("hub", "SERVER", "tools/call echo"),
        ("hub", "CLIENT", "tools/call echo"),
        ("server", "SERVER", "tools/call echo"),
        ("server", "INTERNAL", "own work"),
    ]
    for service, side, version in [("client", "client", revision), ("server", "server", ERAS[1])]:
        expected = {
            "mcp.method.name": "tools/call",
            "gen_ai.tool.name": "echo",
            "gen_ai.operation.name": "execute_tool",
            "mcp.protocol.version": version,
            "network.transport": "pipe",
        }
        [span] = receiver.named(service, "tools/call echo")
        of_span = attributes(span)
        assert of_span.pop("jsonrpc.request.id").isdigit()
        assert of_span == expected
        assert span.status.code == span.status.STATUS_CODE_UNSET

        [metric] = receiver.named(service, f"mcp.{side}.operation.duration")
        [point] = (it for it in metric.histogram.data_points if attributes(it) == expected)
        assert (metric.unit, point.count, list(point.explicit_bounds)) == ("s", 1, BUCKETS)
        seconds = (span.end_time_unix_nano - span.start_time_unix_nano) / 1e9
        assert 0 < point.sum <= seconds
    [listening] = receiver.named("hub", "subscriptions/listen")
    assert "error.type" not in attributes(listening)
    assert b"a secret" not in receiver.bodies


def test_rounds_of_questions_are_siblings_in_one_trace_on_http(
    receiver: Receiver, tmp_path: Path
) -> None:
    with http_server(receiver) as url:
        assert through_hub(receiver, tmp_path, ERAS[1], "careful", {"url": url}) == "a secret\n"

    name = "tools/call careful"
    expected = [("client", "INTERNAL", "turn"), ("client", "CLIENT", name)]
    expected += [("hub", "SERVER", name), ("hub", "CLIENT", name), ("server", "SERVER", name)]
    rounds = receiver.named("server", name)
    assert [receiver.ancestry(span) for span in rounds] == [expected, expected]
    assert attributes(rounds[0])["network.protocol.version"] == "1.1"
    sent = [attributes(it) for it in receiver.named("hub", name) if it.kind == it.SPAN_KIND_CLIENT]
    assert sent[0]["network.transport"] == "tcp"
    assert url == f"http://{sent[0]['server.address']}:{sent[0]['server.port']}/mcp"


def test_a_task_s_work_is_in_the_trace_of_its_call(receiver: Receiver) -> None:
    meta = {
        "io.modelcontextprotocol/protocolVersion": ERAS[1],
        "io.modelcontextprotocol/clientCapabilities": {
            "extensions": {"io.modelcontextprotocol/tasks": {}}
        },
    }
    reply = run([TRACED, "stdio"], environment(receiver.url, "server"), [call(1, "job", meta)])

    [innermost], [task] = (receiver.named("server", name) for name in ["own work", "task"])
    names = [name for _, _, name in receiver.ancestry(innermost)]
    assert names == ["tools/call job", "task", "own work"]
    assert task.status.code == task.status.STATUS_CODE_ERROR
    assert attributes(task)["outcome"] == "ToolError"
    assert json.loads(reply.stdout)["result"]["taskId"].encode() not in receiver.bodies


def test_the_parent_is_in_meta_or_else_in_the_header(receiver: Receiver) -> None:
    cases = {"both": traceparent(IN_META), "header": None, "malformed": "00-nonsense"}
    headers = {
        "content-type": "application/json",
        "accept": "application/json, text/event-stream",
        "mcp-protocol-version": ERAS[1],
        "mcp-method": "tools/call",
        "mcp-name": "echo",
        "traceparent": traceparent(IN_HEADER),
    }
    with http_server(receiver) as url:
        for id, parent in cases.items():
            meta = {
                "io.modelcontextprotocol/protocolVersion": ERAS[1],
                "io.modelcontextprotocol/clientCapabilities": {},
                "traceparent": parent,
            }
            body = json.dumps(call(id, "echo", meta, text="")).encode()
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            direct.open(urllib.request.Request(url, body, headers)).close()

    found = {
        attributes(span)["jsonrpc.request.id"]: (
            (span.trace_id.hex(), span.parent_span_id.hex()),
            [(link.trace_id.hex(), link.span_id.hex()) for link in span.links],
        )
        for span in receiver.named("server", "tools/call echo")
    }
    by_header = (IN_HEADER, [])
    assert found == {"both": (IN_META, [IN_HEADER]), "header": by_header, "malformed": by_header}


def test_failures_have_their_type_and_make_no_series_of_a_callers_choosing(
    receiver: Receiver,
) -> None:
    lines = [
        call("for the model", "fail", is_internal=False),
        call("internal", "fail", is_internal=True),
        call("no tool", "invented"),
        {"jsonrpc": "2.0", "id": "no method", "method": "invented"},
        call("cancelled", "hang"),
        {
            "jsonrpc": "2.0",
            "method": "notifications/cancelled",
            "params": {"requestId": "cancelled"},
        },
    ]
    served = run([TRACED, "stdio"], environment(receiver.url, "server"), lines)
    assert "the disk is gone" in served.stderr

    found = {}
    for span in (it.message for it in receiver.spans):
        of_span = attributes(span)
        assert span.status.code == span.status.STATUS_CODE_ERROR
        code = of_span.get("rpc.response.status_code")
        found[of_span["jsonrpc.request.id"]] = (span.name, of_span["error.type"], code)
        if code == "-32603":
            assert span.status.message == "Internal error"
    assert found == {
        "for the model": ("tools/call fail", "tool_error", None),
        "internal": ("tools/call fail", "-32603", "-32603"),
        "no tool": ("tools/call", "-32602", "-32602"),
        "no method": ("_OTHER", "-32601", "-32601"),
        "cancelled": ("tools/call hang", "cancelled", None),
    }
    [metric] = receiver.named("server", "mcp.server.operation.duration")
    assert len(metric.histogram.data_points) == 5
    assert "invented" not in str(metric)


def test_a_timeout_in_the_client_is_a_cancellation_in_the_server(receiver: Receiver) -> None:
    server = ["/usr/bin/env", "OTEL_SERVICE_NAME=server", TRACED, "stdio"]
    run([TRACED, "client", ERAS[0], "hang", *server], environment(receiver.url, "client"))
    for service, kind in [("client", "timeout"), ("server", "cancelled")]:
        [span] = receiver.named(service, "tools/call hang")
        assert attributes(span)["error.type"] == kind


def test_content_headers_and_compression_are_there_when_asked_for(receiver: Receiver) -> None:
    env = environment(
        receiver.url,
        "server",
        OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT="true",
        OTEL_EXPORTER_OTLP_HEADERS="x-team=maps",
        OTEL_EXPORTER_OTLP_COMPRESSION="gzip",
        OTEL_METRICS_EXPORTER="none",
    )
    run([TRACED, "stdio"], env, [call(1, "echo", text="hi"), call(2, "echo", text="x" * 9999)])
    spans = map(attributes, receiver.named("server", "tools/call echo"))
    short, long = sorted(spans, key=lambda it: it["jsonrpc.request.id"])
    assert json.loads(short["gen_ai.tool.call.arguments"]) == {"text": "hi"}
    assert json.loads(short["gen_ai.tool.call.result"]) == [{"type": "text", "text": "hi"}]
    assert len(long["gen_ai.tool.call.arguments"]) == 4097
    assert [(it["x-team"], it["content-encoding"]) for it in receiver.headers] == [("maps", "gzip")]


@pytest.mark.parametrize(
    ("variable", "value", "has_metrics"),
    [
        ("OTEL_SDK_DISABLED", "TRUE", False),
        ("OTEL_TRACES_EXPORTER", "none", True),
        ("OTEL_TRACES_SAMPLER", "always_off", True),
    ],
)
def test_spans_can_be_turned_off(
    receiver: Receiver, variable: str, value: str, has_metrics: bool
) -> None:
    env = environment(receiver.url, "server", **{variable: value})
    assert '"hi"' in run([TRACED, "stdio"], env, [call(1, "echo", text="hi")]).stdout
    assert (receiver.spans, bool(receiver.metrics)) == ([], has_metrics)


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"),
        ("OTEL_METRICS_EXPORTER", "prometheus"),
        ("OTEL_PROPAGATORS", "b3"),
    ],
)
def test_what_is_not_supported_is_named(receiver: Receiver, variable: str, value: str) -> None:
    served = run([TRACED, "stdio"], environment(receiver.url, "server", **{variable: value}))
    assert served.returncode != 0
    assert variable in served.stderr
    assert value in served.stderr


def test_a_refused_start_sets_nothing_up(receiver: Receiver) -> None:
    ran = run([TRACED, "subscribed"], environment(receiver.url, "server"))
    assert "has a `tracing` subscriber" in ran.stdout
    assert (ran.returncode, ran.stderr) == (0, "")


@pytest.mark.parametrize("is_listening", [False, True], ids=["dead", "silent"])
def test_no_call_and_no_exit_waits_for_a_collector(is_listening: bool) -> None:
    """An export that is waited for even once would take ten times this test's deadline."""
    with socket.socket() as collector:
        collector.bind(("127.0.0.1", 0))
        if is_listening:
            collector.listen()
        endpoint = f"http://127.0.0.1:{collector.getsockname()[1]}"
        env = environment(endpoint, "server", OTEL_EXPORTER_OTLP_TIMEOUT="600000")
        # More than the queue holds.
        calls = [call(id, "fail", is_internal=False) for id in range(4000)]
        served = run([TRACED, "stdio"], env, calls)
    assert (served.returncode, served.stdout.count("no such city")) == (0, len(calls))
    assert "WARN" in served.stderr or "ERROR" in served.stderr
