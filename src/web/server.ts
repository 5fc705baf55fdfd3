import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { html } from "hono/html";
import { DeputantError, messageOf } from "../errors.ts";
import { packagePath } from "../files.ts";
import { api } from "./api.ts";
import { guard, protectiveHeaders } from "./guard.ts";
import { OpenRuns } from "./runs.ts";

export interface Dashboard {
  /** It carries the token, so whoever has it can steer the user's runs. */
  url: string;
  close(): Promise<void>;
}

const LOOPBACK = "127.0.0.1";
const FILES = { "page.js": "text/javascript", "page.css": "text/css" };

/** Serves the dashboard on loopback, by default on a free port. */
export async function serveDashboard({ cwd, port = 0 }: { cwd?: string; port?: number } = {}): Promise<Dashboard> {
  const token = randomBytes(24).toString("base64url");
  const runs = new OpenRuns();
  const app = new Hono().use(protectiveHeaders, guard(token));
  app.get("/", (c) => c.html(shell(token)));
  for (const [name, type] of Object.entries(FILES)) {
    const text = await readFile(packagePath(`dist/web/${name}`), "utf8");
    app.get(`/${name}`, (c) => c.body(text, 200, { "Content-Type": `${type}; charset=utf-8` }));
  }
  app.route("/api", api(runs, cwd));
  app.onError((error, c) => {
    const code = error instanceof DeputantError ? error.code : "unexpected";
    const status = code === "no-run" ? 404 : code === "unexpected" ? 500 : 400;
    return c.json({ error: { code, message: messageOf(error) } }, status);
  });

  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, LOOPBACK), "listening").catch((error) => {
    throw new DeputantError(
      "bad-port",
      `Cannot listen on port ${port}: ${messageOf(error)}\nName another with --port, or leave it out for a free one.`,
    );
  });
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await Promise.all([closed, runs.close()]);
    },
  };
}

function shell(token: string): ReturnType<typeof html> {
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>deputant</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="page.css?token=${token}">
<script type="module" src="page.js?token=${token}"></script>
<body></body>
</html>`;
}
