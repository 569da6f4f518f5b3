// The list of automations, scenes, schedules and scripts, and what each has done lately.
import { call, find, make, spoken, when } from "/common.js";
import { byName, entities, longList, me, redraw } from "/house.js";
import { entityRow } from "/rows.js";
import { reading, stateInWords } from "/words.js";

/** @typedef {import("./common.js").Entity} Entity */

const KINDS = { automation: "Automations", scene: "Scenes", schedule: "Schedules", script: "Scripts" };
const TROUBLE = /^(failed|partly|dropped|stopped, as)/;

/** @type {Map<string, {last_fired: ?string, result: ?string, waits_for: ?string}>} */
let lastRuns = new Map();
/** @type {Map<string, string>} */
let sentences = new Map();
let kind = "automation";

/** A trace's words with names for ids, and without the place in the file. @type {(text: string) => string} */
export function withNames(text) {
  const wording = (/** @type {Entity} */ entity, /** @type {string} */ state) => stateInWords(entity, state).toLowerCase();
  const plain = text.replace(/the (condition|or|not) at \S+ says no: /, "")
    .replace(/^(\S+) went from (\S+) to (\S+)$/, (all, id, _, to) => (entities.has(id) ? `${id}: ${wording(entities.get(id), to)}` : all));
  const named = plain.replace(/\b[a-z_]+\.[a-z0-9_]+\b/g, (id) => entities.get(id)?.name ?? id);
  return named.charAt(0).toUpperCase() + named.slice(1);
}

/** @type {(entity: Entity) => string} */
function lastRun(entity) {
  if (!/^(automation|script)\./.test(entity.id)) return reading(entity);
  if (entity.attributes.disabled) return `Disabled: ${entity.attributes.disabled}`;
  const { last_fired, result, waits_for } = lastRuns.get(entity.id) ?? {};
  if (waits_for) return `Waits for ${waits_for}`;
  return last_fired ? `${when(last_fired)} · ${result.split(":")[0]}` : "Not set off this week";
}

export async function loadLastRuns() {
  const { automations = [] } = await call("GET", "automations");
  lastRuns = new Map(automations.map((/** @type {any} */ row) => [row.name, row]));
  for (const id of lastRuns.keys()) redraw(id);
}

export async function loadSources() {
  const { sources = [] } = await call("GET", "sources");
  sentences = new Map(sources.map((/** @type {any} */ { entity, sentence }) => [entity, sentence]));
  for (const element of document.querySelectorAll("#automation-list .words")) element.textContent = sentences.get(element.dataset.id) ?? "";
}

/** @type {Record<string, (entity: Entity) => boolean>} */
const FILTERS = {
  all: () => true, on: ({ state }) => state === "on", off: ({ state }) => state === "off",
  trouble: ({ id, attributes }) => !!(attributes.disabled || lastRuns.get(id)?.waits_for) || TROUBLE.test(lastRuns.get(id)?.result ?? ""),
};

/** @type {(entity: Entity) => HTMLElement} */
function routineRow({ id }) {
  const row = entityRow(id, { remark: lastRun });
  const words = make("span", { className: "words" }, sentences.get(id) ?? "");
  words.dataset.id = id;
  find(".name small", row).before(words);
  return row;
}

export function drawAutomations() {
  const words = find("#automation-search").value.toLowerCase().split(/\s+/);
  const all = [...entities.values()].filter(({ id, hidden }) => !hidden && id.startsWith(`${kind}.`));
  const found = all.filter(FILTERS[find("#automation-filter").value])
    .filter(({ id, name, area }) => words.every((word) => `${name} ${area ?? ""} ${sentences.get(id) ?? ""}`.toLowerCase().includes(word))).sort(byName);
  for (const tab of find("#kinds").children) tab.ariaPressed = String(tab.value === kind);
  find("#automation-list .filters").hidden = all.length < 6 && found.length === all.length;
  const none = all.length ? "Nothing fits." : `There are none yet.${me.role === "master" ? " Make one with New." : ""}`;
  find("#automation-list > ul").replaceWith(found.length ? longList(found, routineRow, 50) : make("ul", {}, make("li", { className: "muted" }, none)));
}

find("#kinds").append(...Object.entries(KINDS).map(([value, label]) => make("button", { value, onclick: () => ((kind = value), drawAutomations()) }, label)));
find("#automation-search").oninput = find("#automation-filter").onchange = drawAutomations;

/** The sentence, and for the master the way to the editor. @type {(id: string) => HTMLElement} */
export function sourceView(id) {
  const element = make("section", { className: "fields" });
  call("GET", "sources").then(({ sources = [] }) => {
    const source = sources.find((/** @type {any} */ { entity }) => entity === id);
    const onclick = async () => (await import("/editor.js")).openSource(id);
    if (source?.sentence) element.append(make("p", { className: "sentence" }, source.sentence));
    if (source && me.role === "master") element.append(make("button", { id: "edit", onclick }, source.name ? "Change it" : "Show it as it is written"));
  });
  return element;
}

/** @type {(text: string, detail: string, tone?: string) => HTMLElement} */
const step = (text, detail, tone = "") => make("li", { className: `step ${tone}` }, text, make("small", {}, detail));

/** @type {(result: string) => string} */
const toneOf = (result) => (TROUBLE.test(result) ? "problem" : /^(not run|stopped)/.test(result) ? "idle" : "");

/** @type {(spell: {first: string, last: string, count: number, cause: string, result: string}) => HTMLElement} */
function spellView({ first, last, count, cause, result }) {
  const times = count > 1 ? `${count} times from ${when(first)}` : when(last);
  return step(result === "done" ? "Ran" : withNames(result), `${times} · ${withNames(cause)}`, toneOf(result));
}

/** @type {(id: string) => HTMLElement} */
export function traceView(id) {
  const [week, runs] = [make("div", { id: "week" }), make("div")];
  async function load() {
    const reply = await call("GET", `automations/${id}`);
    week.replaceChildren(reply.week?.length ? longList(reply.week.reverse(), spellView, 8) : make("p", { className: "muted" }, reply.message ?? "Nothing has set it off."));
    const drawn = (reply.runs ?? []).reverse().map((/** @type {any} */ run) =>
      make("details", {}, make("summary", {}, `${when(run.time)} · ${spoken(run.result.split(":")[0])}`), make("ol", {},
        step(`Set off by ${run.cause}`, ""),
        ...run.steps.map((/** @type {any} */ done) => step(done.step, [done.outcome, done.place].filter(Boolean).join(" · "))),
        step(run.result, run.omitted ? `${run.omitted} steps in the middle are not shown` : "", toneOf(run.result)))));
    runs.replaceChildren(drawn.length ? make("h3", {}, "Step by step") : "", ...drawn);
  }
  load();
  return make("section", {}, make("div", { className: "row" }, make("h3", {}, "The last week"), make("button", { className: "quiet", onclick: load }, "Refresh")), week, runs);
}
