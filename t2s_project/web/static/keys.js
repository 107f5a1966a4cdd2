// A key presses the button that names it in `aria-keyshortcuts`.
// While an answer is on its way the old buttons press nothing, and an undo waits to undo that one.
"use strict";

const PATIENCE = 10000; // milliseconds, after which an answer may be sent again
const button = (key) => document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
let posted = null;
const isWaiting = () => posted && performance.now() < posted.at + PATIENCE;

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, textarea, select")) return;
  const key = event.key.toUpperCase();
  if (key === "U" && isWaiting()) sessionStorage.undo = posted.action;
  else if (document.readyState !== "loading") button(key)?.click();
  else if (key === "U") addEventListener("DOMContentLoaded", () => button(key)?.click());
});

addEventListener("submit", (event) => {
  if (!event.submitter?.hasAttribute("aria-keyshortcuts")) return;
  if (isWaiting()) {
    event.preventDefault();
    if (event.submitter === button("U")) sessionStorage.undo = posted.action;
  } else {
    posted = { action: event.target.action, at: performance.now() };
    delete sessionStorage.undo;
  }
});

addEventListener("pageshow", ({ persisted }) => {
  if (persisted) posted = null;
  const { undo } = sessionStorage;
  delete sessionStorage.undo;
  if (undo && undo === button("U")?.form.action) button("U").click();
});
