import type { Spend } from "./turns.ts";

export function formatTime(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${ms < 10_000 ? (ms / 1000).toFixed(1) : seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function formatCost({ cost, knownCost }: Pick<Spend, "cost" | "knownCost">): string {
  const dollars = `$${knownCost.toFixed(knownCost > 0 && knownCost < 0.1 ? 3 : 2)}`;
  return cost !== null ? dollars : knownCost > 0 ? `${dollars} + unknown` : "unknown";
}

export function formatSpend(spend: Spend): string {
  const tokens = spend.tokens === null ? "tokens unknown" : `${spend.tokens.toLocaleString("en")} tokens`;
  return `${counted(spend.turns, "agent call")}, ${tokens}, cost ${formatCost(spend)}`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatPlace({ file, line }: { file?: string; line?: number }): string {
  return `${file}${line ? `:${line}` : ""}`;
}
