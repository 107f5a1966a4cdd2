// Fetches this page again while the server calls it changing, and swaps the parts that differ.
"use strict";

const INTERVAL = 1500;
const parts = (page) => [...page.querySelectorAll("[data-live]")];
// Compared as they were sent, so that what the reader has typed or unfolded is no difference.
const sent = new Map(parts(document).map((part) => [part.id, part.innerHTML]));

// A part stays once the reader has typed in it, or is about to. One that is marked
// `data-live="untouched"` also stays after a click, and under the pointer, since its rows would move.
const touched = new Set();
addEventListener("input", ({ target }) => touched.add(target.closest("[data-live]")));
addEventListener("click", ({ target }) => touched.add(target.closest("[data-live=untouched]")));
const stays = (part) =>
  touched.has(part) ||
  part.matches("[data-live=untouched]:hover") ||
  part.querySelector(".field :is(input, textarea):focus");
let hasTyped = false;
addEventListener("input", () => (hasTyped = true));

function swap(fresh) {
  const part = document.getElementById(fresh.id);
  if (!part || stays(part) || sent.get(fresh.id) === fresh.innerHTML) return;
  sent.set(fresh.id, fresh.innerHTML);
  const focused = part.contains(document.activeElement) && document.activeElement.id;
  const unfolded = [...part.querySelectorAll("details[id][open]")].map((each) => each.id);
  part.replaceChildren(...fresh.childNodes);
  part.dataset.live = fresh.dataset.live;
  for (const id of unfolded) document.getElementById(id)?.setAttribute("open", "");
  if (focused) (document.getElementById(focused) ?? part).focus({ preventScroll: true });
}

async function update() {
  let changing = true;
  if (!document.hidden) {
    try {
      const answer = await fetch(location.href, { headers: { Accept: "text/html" } });
      if (answer.redirected || !answer.ok) {
        if (hasTyped) throw new Error(answer.statusText);
        return location.reload(); // let it say what is wrong
      }
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      changing = page.body.hasAttribute("data-changing");
      if (!changing && document.querySelector("[data-waiting]")) return location.reload();
      parts(page).forEach(swap);
      document.getElementById("offline").hidden = true;
    } catch {
      document.getElementById("offline").hidden = false;
    }
  }
  if (changing) setTimeout(update, INTERVAL);
}

setTimeout(update, INTERVAL / 3);
