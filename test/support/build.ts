import { execa } from "execa";

/** Tests that start the CLI run `dist/`, so it has to match the source. */
export default async function build() {
  await execa("node", ["build.js", "--noCheck", "--declaration", "false"]);
}
