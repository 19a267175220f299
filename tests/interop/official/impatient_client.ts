// The older client, which gives up after 2 s, does with a job of 10 s as a model is told to.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { CLIENT_INFO, complain, say } from "./orders.ts";

const [target, ...args] = process.argv.slice(2);
const client = new Client(CLIENT_INFO);
client.onerror = complain;
await client.connect(
  target.startsWith("http:")
    ? new StreamableHTTPClientTransport(new URL(target))
    : new StdioClientTransport({ command: target, args }),
);
// From here on it checks each result against its tool's output schema.
await client.listTools();

let call = { name: "survey", arguments: { number: 7, milliseconds: 10_000 } };
for (;;) {
  const result: any = await client.callTool(call, undefined, { timeout: 2000 });
  say(call.name, result.structuredContent);
  const advice = /`(task_result)` with (\{.*?\})/.exec(result.content[0].text);
  if (!advice) break;
  call = { name: advice[1], arguments: JSON.parse(advice[2]) };
}
client.onerror = undefined;
await client.close();
