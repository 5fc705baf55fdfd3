// Gradle keeps its cache locked, and gives it up only when another Gradle asks over loopback. On Linux each command has
// a loopback of its own, so one would wait for the other and fail after a minute. Commands that run at the same time
// therefore get different Gradle homes, which later commands use again.
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { hasCode } from "../../../errors.ts";
import { digestOf } from "../../../files.ts";

export interface GradleHome {
  path: string;
  release(): void;
}

/** The first home in this cache that no command of any run is using. */
export async function claimGradleHome(cache: string): Promise<GradleHome> {
  for (let number = 1; ; number++) {
    const path = join(cache, `.gradle-${number}`);
    // A socket with an abstract name is a lock that the kernel frees when its process dies.
    const lock = createServer((socket) => socket.destroy());
    try {
      await once(lock.listen(`\0deputant-${digestOf(path)}`), "listening");
      return { path, release: () => void lock.close() };
    } catch (error) {
      if (!hasCode(error, "EADDRINUSE")) throw error;
    }
  }
}
