// The dashboard can start agents and merge branches, so other users, other sites and agents get nothing from it.
import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { timingSafeEqual } from "hono/utils/buffer";

const NONE = ["'none'"];
const SELF = ["'self'"];

export const protectiveHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    connectSrc: SELF,
    imgSrc: ["data:"],
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    // The browser then refuses to turn any string into markup.
    requireTrustedTypesFor: ["'script'"],
    trustedTypes: NONE,
  },
  referrerPolicy: "no-referrer",
  strictTransportSecurity: false,
  xFrameOptions: "DENY",
});

/** The token is never a cookie: a browser would send that to every other port of this host. */
export function guard(token: string): MiddlewareHandler {
  return async (c, next) => {
    c.header("Cache-Control", "no-store");
    const { host = "", origin, authorization } = c.req.header();
    // Any port will do, since a tunnel changes it. Another name means that a site's DNS points here.
    const local = /^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host);
    if (!local || (origin !== undefined && origin !== `http://${host}`)) return c.text("Forbidden.\n", 403);

    const given = authorization?.replace(/^Bearer /, "") ?? c.req.query("token") ?? "";
    if (!(await timingSafeEqual(given, token))) {
      return c.text("Open the whole address that `deputant ui` printed.\n", 401);
    }
    return next();
  };
}
