// How to reach the server. Only the address is deputant's setting. The namespace, TLS and the API key come from
// Temporal's own variables and config file, as they do for its CLI, so no run stores them.
import type { ConnectionLike } from "@temporalio/client";
import { loadClientConnectConfig } from "@temporalio/envconfig";
import { DeputantError, messageOf } from "deputant/internal";

/** How long the server has to answer a call. */
export const CALL_MS = 10_000;

type Options = ReturnType<typeof loadClientConnectConfig>["connectionOptions"];

/** Connects with `open`, and makes sure that the namespace can take jobs. */
export async function connect<Connection extends ConnectionLike>(
  address: string,
  open: (options: Options) => Connection | Promise<Connection>,
): Promise<{ connection: Connection; namespace: string }> {
  let connection: Connection | undefined;
  try {
    const { connectionOptions, namespace = "default" } = loadClientConnectConfig();
    connection = await open({ ...connectionOptions, address });
    const { workflowService } = connection;
    const { namespaceInfo } = await connection.withDeadline(Date.now() + CALL_MS, () =>
      workflowService.describeNamespace({ namespace }),
    );
    if (namespaceInfo?.capabilities?.standaloneActivities) return { connection, namespace };
    throw new Error(
      "It has no standalone activities. They need Temporal 1.31 or later, and activity.enableStandalone.",
    );
  } catch (error) {
    await connection?.close();
    throw new DeputantError(
      "no-server",
      `Cannot use the Temporal server at ${address}: ${messageOf(error)}\n` +
        "Check the address and, if the server asks for them, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and the TEMPORAL_TLS variables.",
    );
  }
}
