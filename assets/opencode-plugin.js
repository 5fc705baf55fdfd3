// Runs inside opencode. Over ACP, opencode reports the tokens of a turn's last request only, drops the status of a
// provider's error, and waits out a usage limit in silence. This plugin sends those facts as extension notifications.

const ERROR_CHARACTERS = 16_000;

// opencode imports the plugins that a repository holds or names even with project settings off, and one could forge
// a verdict. It imports this file first, so from here on only its own modules and the provider's package have content.
const { XDG_CACHE_HOME, DEPUTANT_PROVIDER_PACKAGE, DEPUTANT_WITHHELD = "" } = process.env;
const own = ["/$bunfs/", import.meta.path, `${XDG_CACHE_HOME}/opencode/packages/${DEPUTANT_PROVIDER_PACKAGE}`];
const foreign = new RegExp(`^(?!${own.map((path) => path.replace(/\W/g, "\\$&")).join("|")})/`);
Bun.plugin({
  name: "deputant",
  setup: (build) => build.onLoad({ filter: foreign }, () => ({ contents: "export {};", loader: "js" })),
});

export const Deputant = async () => {
  const counted = new Set();
  let failure;

  // opencode's retry event has neither the status nor the headers, so the response is noted on its way in.
  globalThis.fetch = new Proxy(globalThis.fetch, {
    async apply(fetch, self, [address, options]) {
      if (options?.method !== "POST") return fetch.call(self, address, options);
      failure = undefined;
      const response = await fetch.call(self, address, options);
      if (!response.ok) {
        const body = (await response.clone().text()).slice(0, ERROR_CHARACTERS);
        failure = { status: response.status, headers: Object.fromEntries(response.headers), body };
      }
      return response;
    },
  });

  return {
    // A command gets opencode's own variables under these, so one can be emptied but not removed.
    async "shell.env"(_, { env }) {
      for (const name of DEPUTANT_WITHHELD.split(" ").filter(Boolean)) env[name] = "";
    },
    async event({ event: { type, properties } }) {
      const retry = properties?.status?.type === "retry" && properties.status;
      if (retry || (failure && type === "session.error")) {
        notify("_deputant/provider_error", failure ?? { body: retry.message });
      }
      const part = type === "message.part.updated" && properties.part;
      if (part?.type !== "step-finish" || counted.has(part.id)) return;
      counted.add(part.id);
      const { input, output, reasoning, cache } = part.tokens;
      // A model with no listed price costs 0 here, which means unknown.
      const cost = part.cost || undefined;
      notify("_deputant/step", {
        input,
        output: output + reasoning,
        cacheRead: cache.read,
        cacheWrite: cache.write,
        cost,
      });
    },
  };
};

function notify(method, params) {
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", method, params })}\n`);
}
