"""FastMCP's tasks at their best: uvloop, and room for every task in flight to run at once."""

import sys

import uvloop
from fastmcp import FastMCP
from fastmcp_tasks import TasksExtension

server = FastMCP("bench")
server.add_extension(TasksExtension(url=sys.argv[1].removeprefix("redis="), concurrency=64))


@server.tool(task=True)
async def add(a: float, b: float) -> float:
    """Add two numbers."""
    return a + b


uvloop.run(server.run_async(show_banner=False, log_level="ERROR"))
