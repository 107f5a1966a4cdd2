// The second click of a double click presses nothing: another button may lie there by now.
"use strict";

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
