// The second click of a double click presses nothing: another button may lie there by now.
"use strict";

addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});
