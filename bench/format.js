export function time(seconds) {
  return seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;
}

export function times(ratio) {
  return `${ratio.toFixed(ratio < 3 ? 2 : 1)}x`;
}

export function target(work, measured, wanted, met) {
  return ["Targets", { Work: work, Measured: measured, Target: wanted, Met: met ? "yes" : "**no**" }];
}

/** Markdown, with the keys of the first line as its header. */
export function table(lines) {
  const header = Object.keys(lines[0]);
  const rows = [header, header.map(() => "---"), ...lines.map(Object.values)];
  return rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
