import { createInterface } from "node:readline";

// The smallest MCP server: one tool, which says which turn it was started in.
const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "probe", version: "1" },
  }),
  "tools/list": () => ({
    tools: [
      {
        name: "greet",
        description: "Greets",
        inputSchema: { type: "object", properties: { who: { type: "string" } } },
      },
    ],
  }),
  "tools/call": (params) => ({
    content: [{ type: "text", text: `hello ${params.arguments.who} from ${process.env.DEPUTANT_ROLE}` }],
  }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  // A call that never returns, for timeouts.
  if (params?.arguments?.who === "nobody") continue;
  const answer = results[method]
    ? { result: results[method](params) }
    : { error: { code: -32601, message: "Method not found" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
