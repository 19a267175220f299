"""The official reference servers say the same through the hub as they do directly."""

import json
import re
import time

import pytest

from processes import DEADLINE_SECONDS, LineProcess, hub

# The hub tells a handshake server of these before its host has spoken.
CAPABILITIES = {"elicitation": {"form": {}, "url": {}}, "sampling": {}, "roots": {}}
STATELESS = "2026-07-28"
# Only what the server reads from its clock.
TIME = re.compile(r"\d+:\d\d:\d\d(\W[AP]M)?")


class Host:
    """Keeps each reply as text with its keys in order, and each number as it was written."""

    def __init__(self, process, root, revision="2025-11-25"):
        self.process, self.root, self.revision = process, root, revision
        self.questions = []
        if revision != STATELESS:
            opening = {"protocolVersion": revision, "capabilities": CAPABILITIES}
            info = {"name": "test", "version": "1"}
            self.opening = json.loads(self.ask("initialize", **opening, clientInfo=info))
            process.write({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def answer(self, question):
        if question["method"] == "roots/list":
            return {"roots": [{"uri": self.root.as_uri(), "name": "work"}]}
        params = {key: value for key, value in question["params"].items() if key != "_meta"}
        self.questions.append(
            (params, list(params.get("requestedSchema", {}).get("properties", [])))
        )
        if question["method"] == "sampling/createMessage":
            return {"content": {"text": "Hi.", "type": "text"}, "model": "m", "role": "assistant"}
        return {"action": "accept", "content": {"name": "杭州"}}

    def ask(self, method, **params):
        if self.revision == STATELESS:
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientCapabilities": CAPABILITIES,
            }
        self.process.write({"jsonrpc": "2.0", "id": "own", "method": method, "params": params})
        while (message := json.loads(line := self.process.read())).get("id") != "own":
            if "id" in message:
                reply = {"jsonrpc": "2.0", "id": message["id"], "result": self.answer(message)}
                self.process.write(reply)
        result = message.get("result", {})
        if result.get("resultType") == "input_required":
            answers = {key: self.answer(it) for key, it in result["inputRequests"].items()}
            retry = {"inputResponses": answers, "requestState": result["requestState"]}
            return self.ask(method, **params | retry)
        exact = json.loads(line, parse_float=str, parse_int=str)
        return TIME.sub(
            "TIME", json.dumps(exact.get("result", exact.get("error")), ensure_ascii=False)
        )

    def until(self, text, method, **params):
        """These servers finish their setup after the handshake, and do not say when."""
        deadline = time.monotonic() + DEADLINE_SECONDS
        while text not in self.ask(method, **params):
            assert time.monotonic() < deadline
            time.sleep(0.1)


def call(name, **arguments):
    return "tools/call", {"name": name, "arguments": arguments}


def everything_requests(_):
    template, text = "demo://resource/dynamic/text/{resourceId}", "demo://resource/dynamic/text/7"
    prompt = {"type": "ref/prompt", "name": "completable-prompt"}
    return [
        call("echo", message='杭州 "\n'),
        call("echo", message=7),
        call("get-sum", a=0.1, b=25000000000000000001),
        call("get-annotated-message", messageType="error", includeImage=True),
        call("get-resource-links", count=3),
        call("get-resource-reference", resourceType="Text", resourceId=2),
        call("get-structured-content", location="Chicago"),
        call("get-tiny-image"),
        call("get-roots-list"),
        call("trigger-long-running-operation", duration=0.2, steps=2),
        call("trigger-sampling-request", prompt="Hello"),
        call("trigger-elicitation-request"),
        ("resources/list", {}),
        ("resources/templates/list", {}),
        ("resources/read", {"uri": "demo://resource/static/document/features.md"}),
        ("resources/read", {"uri": text}),
        ("resources/read", {"uri": "demo://nowhere"}),
        ("resources/subscribe", {"uri": text}),
        ("resources/unsubscribe", {"uri": text}),
        ("prompts/list", {}),
        ("prompts/get", {"name": "simple-prompt"}),
        ("prompts/get", {"name": "args-prompt", "arguments": {"city": "杭州"}}),
        ("prompts/get", {"name": "args-prompt"}),
        (
            "prompts/get",
            {"name": "resource-prompt", "arguments": {"resourceType": "Text", "resourceId": "1"}},
        ),
        ("completion/complete", {"ref": prompt, "argument": {"name": "department", "value": "E"}}),
        (
            "completion/complete",
            {
                "ref": {"type": "ref/resource", "uri": template},
                "argument": {"name": "resourceId", "value": "1"},
            },
        ),
        ("logging/setLevel", {"level": "error"}),
        ("ping", {}),
    ]


def filesystem_requests(root):
    file = str(root / "早饭.txt")
    return [
        call("list_allowed_directories"),
        call("write_file", path=file, content="粥\r\n12\n"),
        call("read_text_file", path=file),
        call("read_media_file", path=file),
        call("edit_file", path=file, edits=[{"oldText": "12", "newText": "13"}]),
        call("create_directory", path=str(root / "more")),
        call("list_directory_with_sizes", path=str(root)),
        call("directory_tree", path=str(root)),
        call("search_files", path=str(root), pattern="*.txt"),
        call("read_multiple_files", paths=[file, str(root / "absent")]),
        call("read_text_file", path=str(root.parent / "outside.txt")),
        call("read_text_file"),
    ]


SERVERS = {
    "everything": (everything_requests, ("get-roots-list", "tools/list")),
    "filesystem": (filesystem_requests, ("work", "tools/call")),
}


def command(server):
    return [f"mcp-server-{server}"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("hub") / "work").mkdir()
    return folder


@pytest.fixture(scope="module")
def direct(root):
    """For each server: its opening, its tools, its replies and its questions."""
    seen = {}
    for server, (requests, (sign, method)) in SERVERS.items():
        with LineProcess(command(server)) as process:
            host = Host(process, root)
            host.until(sign, method, name="list_allowed_directories")
            replies = [host.ask(method, **params) for method, params in requests(root)]
            seen[server] = host.opening, host.ask("tools/list"), replies, host.questions
    return seen


def through_hub(folder, servers, *options):
    return LineProcess(hub(folder, {server: command(server) for server in servers}, *options))


@pytest.mark.parametrize("server", SERVERS)
def test_one_server_is_the_same_through_the_hub(direct, root, tmp_path, server):
    opening, tools, replies, questions = direct[server]
    with through_hub(tmp_path, [server]) as process:
        host = Host(process, root)
        assert host.opening.get("instructions") == opening.get("instructions")
        host.until(tools, "tools/list")
        assert [
            host.ask(method, **params) for method, params in SERVERS[server][0](root)
        ] == replies
        assert host.questions == questions


@pytest.mark.parametrize("revision", ["2025-11-25", STATELESS])
def test_both_are_the_same_but_for_names(direct, root, tmp_path, revision):
    def unprefixed(reply):
        reply = json.loads(re.sub(r'"name": "(everything|filesystem)__', '"name": "', reply))
        # What that revision adds to every result.
        if revision == STATELESS:
            for key in ["resultType", "ttlMs", "cacheScope", "_meta"]:
                reply.pop(key, None)
        return json.dumps(reply, ensure_ascii=False)

    with through_hub(tmp_path, SERVERS, "--always-prefix") as process:
        host = Host(process, root, revision)
        host.until("get-roots-list", "tools/list")
        tools = [tool for _, listed, *_ in direct.values() for tool in json.loads(listed)["tools"]]
        assert unprefixed(host.ask("tools/list")) == json.dumps(
            {"tools": tools}, ensure_ascii=False
        )
        for server, (requests, _) in SERVERS.items():
            for (method, params), reply in zip(requests(root), direct[server][2], strict=True):
                if revision == STATELESS and reply == "{}":
                    continue  # Subscribing, the log level and ping are not methods there.
                for named in [params, params.get("ref", {})]:
                    if "name" in named:
                        named["name"] = f"{server}__{named['name']}"
                assert unprefixed(host.ask(method, **params)) == reply
        assert host.questions == direct["everything"][3]
