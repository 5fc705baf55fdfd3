import { execa } from "execa";

/** The arguments with which `unshare` lets a command mount a small disk that only it sees. */
export const PRIVATE_MOUNTS = ["--map-root-user", "--mount"];

export const canMount = !(
  await execa("unshare", [...PRIVATE_MOUNTS, "mount", "-t", "tmpfs", "none", "/mnt"], { reject: false })
).failed;
if (!canMount) console.warn("Skipping the tests of a full disk: they need a private mount namespace.");
