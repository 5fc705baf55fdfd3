// The store is a bare repository that the engine owns. It holds every candidate and landing, and workspaces borrow
// its objects. The functions that act on it are split by job and all exported here.
export { importCommit, importDirty } from "./import.ts";
export { lineCounts, listFiles, readFileAt, treeOf } from "./objects.ts";
export { openStore } from "./open-store.ts";
export { dropRefs, keep } from "./refs.ts";
export type { Store } from "./store-git.ts";
