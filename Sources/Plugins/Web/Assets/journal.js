import { call, find, make, spoken } from "/common.js";
import { redraw } from "/house.js";
import { decisions } from "/people.js";

/** @typedef {import("./common.js").Entry} Entry */

/** @type {Entry[]} */
let journal = [];

/** Newest first, under a heading for each day. @type {(entries: Entry[]) => HTMLElement[]} */
export function timeline(entries) {
  let day = "";
  return [...entries].reverse().flatMap((entry) => {
    const date = new Date(entry.time);
    const heading = date.toLocaleDateString([], { weekday: "long", day: "numeric", month: "long" });
    const isProblem = /problem|refusal|left_open|wrong_pin|lockout|automation/.test(entry.type);
    const row = make("li", { className: isProblem ? "entry problem" : "entry" }, make("time", { dateTime: entry.time }, date.toLocaleTimeString()),
      make("span", {}, entry.reason, make("small", {}, [spoken(entry.type), entry.by].filter(Boolean).join(" · "))));
    return heading === day ? [row] : [make("li", {}, make("h3", {}, (day = heading))), row];
  });
}

function draw() {
  if (find("[data-page=journal]").hidden) return;
  find("#timeline").replaceChildren(...(journal.length ? timeline(journal) : [make("li", { className: "muted" }, "Nothing has happened yet.")]));
}

/** @type {(entry: Entry) => void} */
function noteDecision(entry) {
  if (entry.type !== "arrival") return;
  decisions.set(`${entry.entity} ${entry.by}`, entry);
  redraw(entry.entity);
}

/** @type {(entry: Entry) => void} */
export function addToJournal(entry) {
  journal = [...journal.slice(-199), entry];
  noteDecision(entry);
  draw();
}

export async function loadJournal() {
  journal = (await call("GET", "journal?last=200")).entries ?? [];
  draw();
}

export const loadDecisions = async () => (await call("GET", "journal?type=arrival")).entries?.forEach(noteDecision);
