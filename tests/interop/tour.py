"""Makes `fixture everything` send every kind of message that it has in a revision."""

from processes import Json, LineProcess, binary
from wire import CAPABILITIES, CLIENT_INFO, PREFIX, Wire

WATCHED = "test://watched-resource"
# By their names: every required argument on that server is a string.
SPECIAL_ARGUMENTS = {"uri": WATCHED, "resourceUri": "test://embedded"}
FAILING = {"fail", "protocol_error_job"}
# Tasks are an extension, which these schemas do not describe.
ONLY_AS_TASKS = {"failing_job", "test_tool_with_task"}


def tour(revision: str) -> Wire:
    with LineProcess(binary("fixture", "everything")) as server:
        wire = Wire(server, revision)
        (discover if wire.is_stateless else shake_hands)(wire)
        for visit in [use_resources, use_prompts, use_tools, provoke_errors]:
            visit(wire)
        if revision == "2025-03-26":
            server.write([wire.make("ping"), wire.make("tools/list"), wire.make("no/such")])
            wire.wait_for(lambda message: isinstance(message, list))
        # This flushes the notifications that are due, and ends the subscription.
        wire.finish()
        return wire


def shake_hands(wire: Wire) -> None:
    hello = {"capabilities": CAPABILITIES, "clientInfo": CLIENT_INFO}
    agreed = wire.result("initialize", protocolVersion=wire.revision, **hello)
    assert agreed["protocolVersion"] == wire.revision
    wire.server.write({"jsonrpc": "2.0", "method": "notifications/initialized"})
    wire.result("ping")
    wire.result("logging/setLevel", level="debug")
    for method in ["subscribe", "unsubscribe", "subscribe"]:
        wire.result(f"resources/{method}", uri=WATCHED)


def discover(wire: Wire) -> None:
    wire.result("server/discover")
    lists = {f"{kind}ListChanged": True for kind in ["tools", "resources", "prompts"]}
    wanted = lists | {"resourceSubscriptions": [WATCHED]}
    wire.server.write(wire.make("subscriptions/listen", notifications=wanted))


def use_resources(wire: Wire) -> None:
    for resource in wire.listed("resources/list", "resources"):
        wire.result("resources/read", uri=resource["uri"])
    wire.listed("resources/templates/list", "resourceTemplates")
    wire.result("resources/read", uri="test://template/1/data")


def use_prompts(wire: Wire) -> None:
    for prompt in wire.listed("prompts/list", "prompts"):
        names = [argument["name"] for argument in prompt.get("arguments", [])]
        wire.request("prompts/get", name=prompt["name"], arguments=arguments(names))
    ref, typed = {"type": "ref/prompt", "name": "code_review"}, {"name": "language", "value": ""}
    wire.result("completion/complete", ref=ref, argument=typed)


def use_tools(wire: Wire) -> None:
    for tool in wire.listed("tools/list", "tools"):
        if tool["name"] in ONLY_AS_TASKS:
            continue
        wire.is_answering = tool["name"] != "withdraw"
        required = tool["inputSchema"].get("required", [])
        reply = wire.request("tools/call", name=tool["name"], arguments=arguments(required))
        assert ("error" in reply) == (tool["name"] in FAILING), reply
    wire.is_answering = True


def provoke_errors(wire: Wire) -> None:
    for unreadable in ["{", "1"]:
        wire.server.write(unreadable)
        wire.wait_for(lambda message: "error" in message)
    wire.request("no/such")
    wire.request("tools/call", name="no_such")
    wire.request("resources/read", uri="test://no-such")
    if wire.is_stateless:
        wire.request("tools/list", _meta={PREFIX + "protocolVersion": "2099-01-01"})
        wire.request("tools/call", name="open_page", _meta={PREFIX + "clientCapabilities": {}})


def arguments(names: list[str]) -> Json:
    return {name: SPECIAL_ARGUMENTS.get(name, "text") for name in names}
