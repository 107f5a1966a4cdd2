// What every view does about presses.
"use strict";

// The second click of a double click presses nothing: another button may lie there by now.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

// A box ticks those that its `data-ticks` selects, and is unticked with any of them.
addEventListener("change", ({ target }) => {
  for (const all of document.querySelectorAll("[data-ticks]")) {
    const boxes = [...document.querySelectorAll(all.dataset.ticks)];
    if (target === all) boxes.forEach((box) => (box.checked = all.checked));
    else if (boxes.includes(target)) all.checked = false;
  }
});

// Enough to find a control again in new markup, and to put it at the same height in the window.
function placeOf(control) {
  const { id, name = "", value = "", selectionStart } = control;
  const named = `[name="${CSS.escape(name)}"][value="${CSS.escape(value)}"]`;
  const selector = id ? `#${CSS.escape(id)}` : named;
  return { selector, top: control.getBoundingClientRect().top, caret: selectionStart };
}

function returnTo({ selector, top, caret }) {
  const control = document.querySelector(selector);
  if (!control) return false;
  control.closest("details")?.setAttribute("open", "");
  control.focus({ preventScroll: true });
  if (Number.isInteger(caret)) control.setSelectionRange(caret, caret);
  scrollBy(0, control.getBoundingClientRect().top - top);
  return true;
}

// When a form with `data-stay` leads back to its view, the reader is where they were, unless a
// fault needs the focus. The attribute may name an element to stand in for a control that has gone.
addEventListener("submit", ({ target: form, submitter }) => {
  if (!form.hasAttribute("data-stay")) return;
  const control = form.contains(document.activeElement) ? document.activeElement : submitter;
  const place = control && { ...placeOf(control), view: document.title, spare: form.dataset.stay };
  sessionStorage.place = JSON.stringify(place);
});

addEventListener("DOMContentLoaded", () => {
  const place = JSON.parse(sessionStorage.place ?? "null");
  delete sessionStorage.place;
  if (place?.view !== document.title || document.querySelector("[role=alert]:not([hidden])")) return;
  if (!returnTo(place)) document.getElementById(place.spare)?.focus({ preventScroll: true });
});
