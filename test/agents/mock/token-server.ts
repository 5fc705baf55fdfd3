import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createProxy } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { scratch } from "../../support/scratch.ts";
import { sendJson } from "./wire.ts";

/**
 * Stands for a vendor's login server, behind a proxy on loopback that becomes the user's own and passes nothing on.
 * It takes `old-refresh` once, as a server that rotates tokens does. Returns the refresh tokens that it was sent.
 */
export async function startTokenServer(host: string, tokens: object): Promise<string[]> {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(scratch(), name));
  const extensions = [`subjectAltName=DNS:${host}`, "basicConstraints=CA:FALSE"].flatMap((line) => ["-addext", line]);
  const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", `/CN=${host}`, ...extensions];
  execFileSync("openssl", [...request, "-keyout", key, "-out", cert], { stdio: "ignore" });

  const sent = [];
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, async (incoming, response) => {
    if (!incoming.url.endsWith("/oauth/token")) return sendJson(response, 404, {});
    const token = /\w+-refresh/.exec(await text(incoming))?.[0];
    if (sent.push(token) === 1 && token === "old-refresh") sendJson(response, 200, tokens);
    else sendJson(response, 400, { error: "invalid_grant" });
  });
  const proxy = createProxy().on("connect", (incoming, socket) => {
    socket.on("error", () => {});
    if (incoming.url !== `${host}:443`) return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    server.emit("connection", socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  vi.stubEnv("HTTPS_PROXY", `http://127.0.0.1:${proxy.address().port}`);
  for (const name of ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"]) vi.stubEnv(name, cert);
  onTestFinished(() => {
    proxy.close();
    vi.unstubAllEnvs();
  });
  return sent;
}
