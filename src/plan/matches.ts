/**
 * As `matchAll`, which copies its pattern on each call and so takes several times as long on a short text.
 * The pattern must be global, and must not match an empty text.
 */
export function matchesOf(pattern: RegExp, text: string): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) matches.push(match);
  return matches;
}
