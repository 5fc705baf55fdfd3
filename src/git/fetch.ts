/** A fetch between two local repositories that brings what it is asked for and does nothing else. */
export const FETCH = [
  "fetch",
  "--no-tags",
  "--no-prune",
  "--no-write-fetch-head",
  "--no-write-commit-graph",
  "--no-recurse-submodules",
  "--no-auto-maintenance",
];

/** Version 2 of the protocol serves a commit that is under no ref. */
export const LOCAL_TRANSPORT = { "protocol.version": "2", "protocol.file.allow": "always" };
