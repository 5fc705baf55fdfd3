import { EnvHttpProxyAgent, fetch } from "undici";

/** A `fetch` that uses the user's proxy, and leaves time limits to the engine: a local model can be silent for long. */
export function fetchFor(env: NodeJS.ProcessEnv): typeof globalThis.fetch {
  const noProxy = env.no_proxy ?? env.NO_PROXY ?? "";
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? "",
    httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? "",
    noProxy: noProxy === "*" ? noProxy : `localhost,127.0.0.1,[::1],${noProxy}`,
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  const through: typeof fetch = (address, options) => fetch(address, { ...options, dispatcher });
  return through as typeof globalThis.fetch;
}
