// The list of automations, and what each of their last runs did.
import { call, find, make, when } from "/common.js";
import { byName, entities, longList, redraw } from "/house.js";
import { entityRow } from "/rows.js";

/** @type {Map<string, {last_fired: ?string, result: ?string, waits_for: ?string}>} */
let lastRuns = new Map();

/** @type {(entity: import("./common.js").Entity) => string} */
function lastRun({ id, attributes }) {
  if (attributes.disabled) return `Disabled: ${attributes.disabled}`;
  const { last_fired, result, waits_for } = lastRuns.get(id) ?? {};
  if (waits_for) return `Waits for ${waits_for}`;
  return last_fired ? `${when(last_fired)} · ${result.split(":")[0]}` : "Not run since the hub started";
}

export async function loadLastRuns() {
  const { automations = [] } = await call("GET", "automations");
  lastRuns = new Map(automations.map((/** @type {any} */ row) => [row.name, row]));
  for (const id of lastRuns.keys()) redraw(id);
}

export function drawAutomations() {
  const routines = [...entities.values()].filter(({ id, hidden }) => !hidden && /^(automation|script)\./.test(id)).sort(byName);
  const none = make("ul", {}, make("li", { className: "muted" }, "There are none yet. Write them under automations in the configuration."));
  find("#automation-list ul").replaceWith(routines.length ? longList(routines, ({ id }) => entityRow(id, { remark: lastRun }), 100) : none);
}

/** @type {(id: string) => HTMLElement} */
export function traceView(id) {
  const runs = make("div");
  const step = (/** @type {string} */ text, /** @type {string} */ detail, isProblem = false) =>
    make("li", { className: isProblem ? "step problem" : "step" }, text, make("small", {}, detail));
  async function load() {
    const reply = await call("GET", `automations/${id}`);
    const drawn = (reply.runs ?? []).reverse().map((/** @type {any} */ run, /** @type {number} */ index) =>
      make("details", { open: index === 0 }, make("summary", {}, when(run.time)), make("ol", {},
        step(`Set off by ${run.cause}`, ""),
        ...run.steps.map((/** @type {any} */ done) => step(done.step, [done.outcome, done.place].filter(Boolean).join(" · "))),
        step(run.result, run.omitted ? `${run.omitted} steps in the middle are not shown` : "", /^(not run|failed|stopped|partly)/.test(run.result)))));
    runs.replaceChildren(...(drawn.length ? drawn : [make("p", { className: "muted" }, reply.message ?? "Nothing has set it off since the hub started.")]));
  }
  load();
  return make("section", {}, make("div", { className: "row" }, make("h3", {}, "Last runs"), make("button", { className: "quiet", onclick: load }, "Refresh")), runs);
}
