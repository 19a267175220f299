// The official tasks client completes, answers and cancels a task at the URL that it is given.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  createApplicationInputHandler,
  createTaskSessionFromClient,
} from "@modelcontextprotocol/ext-tasks/client";

import { CLIENT_INFO, complain, say } from "./orders.ts";

const url = new URL(process.argv[2]);
const protocolVersion = "2026-07-28";
let lastId = 0;

// The package leaves the sending of its requests to the host.
async function rawDispatch(request: any): Promise<any> {
  const name = request.params.taskId ?? request.params.name;
  const response = await fetch(url, {
    method: "POST",
    headers: {
      accept: "application/json",
      "content-type": "application/json",
      "mcp-protocol-version": protocolVersion,
      "mcp-method": request.method,
      ...(name && { "mcp-name": name }),
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: ++lastId, ...request }),
  });
  const { result, error } = (await response.json()) as any;
  return error ? { kind: "error", error } : { kind: "result", result };
}

function unasked(): never {
  throw new Error("the server was not to ask this");
}

const client = new Client(CLIENT_INFO, { versionNegotiation: { mode: "auto" } });
await client.connect(new StreamableHTTPClientTransport(url));
const session = createTaskSessionFromClient(client, {
  endpointId: url.href,
  rawDispatch,
  v2RequestFraming: {
    protocolVersion,
    clientInfo: CLIENT_INFO,
    clientCapabilities: { elicitation: { form: {} } },
  },
  onError: complain,
  onInputRequest: createApplicationInputHandler({
    elicitation: () => ({ action: "accept", content: { confirm: true } }),
    sampling: unasked,
    roots: unasked,
  }),
});

for (const [tool, args] of [
  ["survey", { number: 7, milliseconds: 200 }],
  ["pack", {}],
] as const) {
  const execution = await session.callTool(tool, args);
  const { outcome } = await execution.settle();
  say(execution.kind, outcome.status === "completed" ? outcome.result.content : outcome);
}

const endless = await session.callTool("survey", { number: 8, milliseconds: 600_000 });
await endless.cancel();
say("status", (await session.task(endless.handle!.taskId).snapshot()).status);
await session.close();
await client.close();
