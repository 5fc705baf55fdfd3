import { onTestFinished } from "vitest";
import { serveDashboard } from "../../src/web/server.ts";

/** A dashboard that stops with the test, and the page's way of talking to it. */
export async function dashboard(cwd) {
  const { url, close } = await serveDashboard({ cwd });
  onTestFinished(close);
  const { origin, searchParams } = new URL(url);
  const token = searchParams.get("token");
  const call = async (path, init = {}) =>
    (await fetch(`${origin}/api/${path}`, { ...init, headers: { Authorization: `Bearer ${token}` } })).json();
  const decide = (id, decision) => call(`runs/${id}/decisions`, { method: "POST", body: JSON.stringify(decision) });
  return { url, origin, token, call, decide };
}
