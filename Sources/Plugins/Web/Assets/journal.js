import { call, find, make, spoken } from "/common.js";
import { byName, entities, redraw } from "/house.js";
import { decisions } from "/people.js";

/** @typedef {import("./common.js").Entry} Entry */

const MOST = 300;

/** @type {Entry[]} */
let journal = [];

/** Newest first, under a heading for each day. @type {(entries: Entry[]) => HTMLElement[]} */
export function timeline(entries) {
  let day = "";
  return [...entries].reverse().flatMap((entry) => {
    const date = new Date(entry.time);
    const heading = date.toLocaleDateString([], { weekday: "long", day: "numeric", month: "long" });
    const isProblem = /problem|refusal|left_open|wrong_pin|lockout|automation/.test(entry.type);
    const row = make("li", { className: isProblem ? "entry problem" : "entry" }, make("time", { dateTime: entry.time }, date.toLocaleTimeString([], { timeStyle: "short" })),
      make("span", {}, entry.reason, make("small", {}, [spoken(entry.type), entry.by].filter(Boolean).join(" · "))));
    return heading === day ? [row] : [make("li", {}, make("h3", {}, (day = heading))), row];
  });
}

/** The filters as the hub takes them. It has the days, since they end at the house's midnight. */
function query() {
  const [span, about] = [find("#journal-span").value, find("#journal-about").value];
  const day = span === "day" ? find("#journal-day").value : span;
  const since = day ? `since=${day}${day === "7d" ? "" : `&until=${day}`}` : "";
  return [since, about].filter(Boolean).join("&");
}

function draw() {
  if (find("[data-page=journal]").hidden) return;
  const words = find("#journal-search").value.toLowerCase().split(/\s+/);
  const found = journal.filter(({ reason, by }) => words.every((word) => `${reason} ${by ?? ""}`.toLowerCase().includes(word)));
  const cut = journal.length >= MOST ? [make("li", { className: "muted" }, `Only the last ${MOST} are here. Choose a day, or download them all.`)] : [];
  find("#timeline").replaceChildren(...(found.length ? timeline(found) : [make("li", { className: "muted" }, query() || words[0] ? "Nothing fits." : "Nothing has happened yet.")]), ...cut);
}

/** @type {(entry: Entry) => void} */
function noteDecision(entry) {
  if (entry.type !== "arrival") return;
  decisions.set(`${entry.entity} ${entry.by}`, entry);
  redraw(entry.entity);
}

/** @type {(entry: Entry) => void} */
export function addToJournal(entry) {
  noteDecision(entry);
  if (query()) return;
  journal = [...journal.slice(1 - MOST), entry];
  draw();
}

export async function loadJournal() {
  const [about, chosen] = [find("#journal-about"), find("#journal-about").value];
  const doors = [...entities.values()].filter(({ lets_in, hidden }) => lets_in && !hidden).sort(byName);
  find("optgroup", about).replaceChildren(...doors.map(({ id, name }) => make("option", { value: `door=${id}` }, name)));
  about.value = chosen;
  find("#journal-day").hidden = find("#journal-span").value !== "day";
  const asked = query();
  find("#journal-csv").href = `/api/journal.csv?${asked}`;
  const { entries = [] } = await call("GET", `journal?${[asked, `last=${MOST}`].filter(Boolean).join("&")}`);
  if (asked === query()) journal = entries;
  draw();
}

for (const id of ["#journal-span", "#journal-about", "#journal-day"]) find(id).onchange = loadJournal;
find("#journal-search").oninput = draw;

export const loadDecisions = async () => (await call("GET", "journal?type=arrival")).entries?.forEach(noteDecision);
