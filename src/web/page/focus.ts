/**
 * A browser drops the focus when its element moves or goes. This gives it to the same element, else to the same task's
 * row, else to the nearest thing around it that takes the focus. That is never a button, which a key could then press.
 */
export function keepFocus(): void {
  let path: HTMLElement[] = [];
  addEventListener("focusin", (event) => {
    path = event.composedPath().filter((each) => each instanceof HTMLElement);
  });
  addEventListener("pointerdown", () => {
    if (path[0] !== document.activeElement) path = [];
  });
  new MutationObserver(() => {
    const [last, ...around] = path;
    if (!last || document.activeElement !== document.body) return;
    const { task } = last.dataset;
    const row = task === undefined ? null : document.querySelector<HTMLElement>(`[data-task="${CSS.escape(task)}"]`);
    const heirs = [last, row, ...around.filter((each) => each.hasAttribute("tabindex"))];
    heirs.find((each) => each?.isConnected)?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}
