"""A server on the official Python SDK: `python_server.py stdio | http | https CERTIFICATE KEY`.

Over HTTP it prints its URL.
"""

import asyncio
import socket
import sys
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

server = MCPServer("python", instructions="For trying clients.", log_level="WARNING")
cancelled = asyncio.Event()


class Person(BaseModel):
    name: str


def ask_name() -> Elicit[Person]:
    return Elicit("who?", Person)


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
def route(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    """Give back an argument that is mirrored in a header."""
    return region


@server.tool()
def greet(person: Annotated[Person, Resolve(ask_name)]) -> str:
    """Ask for a name."""
    return f"Hello, {person.name}"


@server.tool()
async def count(ctx: Context) -> str:
    """Report progress."""
    for done in (1, 2):
        await ctx.report_progress(done, 2)
    return "counted"


@server.tool()
async def hang(ctx: Context) -> None:
    """Run until cancelled."""
    try:
        await ctx.report_progress(0)
        await asyncio.Event().wait()
    finally:
        cancelled.set()


@server.tool()
async def aftermath() -> str:
    """Wait until `hang` has been cancelled."""
    await cancelled.wait()
    return "cancelled"


@server.tool()
async def grow(ctx: Context) -> str:
    """Add a tool."""
    server.add_tool(lambda: "extra", name="extra")
    if ctx.protocol_version == "2026-07-28":
        await ctx.notify_tools_changed()
    else:
        await ctx.session.send_tool_list_changed()
    return "grown"


@server.resource("note://first")
def note() -> str:
    return "早饭 12"


@server.prompt()
def plan(city: str) -> str:
    return f"Plan a day in {city}."


if sys.argv[1] == "stdio":
    server.run()
else:
    listener = socket.create_server(("127.0.0.1", 0))
    is_sse = sys.argv[1] == "sse"
    scheme = "http" if is_sse else sys.argv[1]
    app = server.sse_app(sse_path="/mcp") if is_sse else server.streamable_http_app()
    print(f"{scheme}://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    tls = dict(zip(["ssl_certfile", "ssl_keyfile"], sys.argv[2:], strict=False))
    config = uvicorn.Config(app, log_level="warning", **tls)
    uvicorn.Server(config).run([listener])
