// The preview of a new crawl's topic follows its senses as they are ticked and unticked.
"use strict";

const reading = document.getElementById("reading");
let latest = null; // the request whose answer is awaited

reading.addEventListener("change", async ({ target }) => {
  if (target.name !== "source" && !latest) return;
  const body = new URLSearchParams(new FormData(target.form));
  body.set("query", body.get("previewed"));
  const asked = (latest = fetch("/new/reading", { method: "POST", body })
    .then((answer) => answer.ok && !answer.redirected && answer.text())
    .catch(() => false));
  const markup = await asked;
  if (asked !== latest) return;
  latest = null;
  if (!markup) return; // the button still previews, and says what is wrong
  const place = reading.contains(document.activeElement) && placeOf(document.activeElement);
  reading.innerHTML = markup;
  if (place) returnTo(place);
});
