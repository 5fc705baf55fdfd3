import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { CHROMIUM, launchChromium } from "./chromium.js";
import { dashboard } from "./dashboard.ts";

if (!CHROMIUM) console.warn("The dashboard's browser tests are skipped: there is no chromium on PATH.");

/**
 * One browser for the tests around the call. Returns a function that opens a folder's dashboard at a `route`. The test
 * fails if the page throws, breaks its security policy, or asks another server for anything.
 */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  return async (cwd, { route = "", served = undefined, ...options } = {}) => {
    const { url, origin } = served ?? (await dashboard(cwd));
    const page = await browser.newPage(options);
    const faults = [];
    page.setDefaultTimeout(90_000);
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      // A refused decision is an answer of the server's, which the page shows.
      if (message.type() === "error" && !/^Failed to load resource/.test(message.text())) faults.push(message.text());
    });
    page.on("request", (request) => {
      if (!request.url().startsWith(origin) || request.headers().referer) faults.push(request.url());
    });
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(`${url}#${route}`);
    return Object.assign(page, {
      link: (name) => page.getByRole("link", { name, exact: true }),
      button: (name) => page.getByRole("button", { name, exact: true }),
      region: (name) => page.getByRole("region", { name, exact: true }),
      row: (id) => page.locator(`[data-task="${id}"]`).last(),
      card: (id) => page.locator(".hold", { hasText: `Task ${id}:` }),
      stands: (word) => page.getByRole("status").getByText(word, { exact: true }).waitFor(),
    });
  };
}
