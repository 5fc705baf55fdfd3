// deputant loads this package when it is given --temporal. Each side loads only its own half of Temporal's SDK.
import type { ClusterPackage } from "deputant/internal";

export const openCluster: ClusterPackage["openCluster"] = async (run) =>
  (await import("./engine/open.ts")).openCluster(run);

export const serve: ClusterPackage["serve"] = async (worker) => (await import("./worker/serve.ts")).serve(worker);
