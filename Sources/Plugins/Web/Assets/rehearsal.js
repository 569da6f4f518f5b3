// "Try it on last week": when a draft would have run, and what it would have done.
import { withNames } from "./automations.js";
import { call, make, spoken, when } from "./common.js";
import { longList } from "./house.js";

/** @typedef {{time: string, kind: "ran"|"not_run"|"failed"|"did", text: string, detail: string}} Happening */

/** @type {(count: number) => string} */
const times = (count) => (count === 1 ? "once" : count === 2 ? "twice" : `${count} times`);

/** A mark for each run, on a line from the start of the week until now. @type {(events: Happening[], since: string) => HTMLElement} */
function strip(events, since) {
  const start = Date.parse(since);
  const marks = events.filter(({ kind }) => kind !== "did").sort((a, b) => Number(a.kind !== "not_run") - Number(b.kind !== "not_run")).map(({ time, kind }) => {
    const mark = make("i", { className: kind });
    mark.style.left = `${(100 * (Date.parse(time) - start)) / (Date.now() - start)}%`;
    return mark;
  });
  return make("div", { ariaHidden: "true" }, make("div", { className: "strip" }, ...marks), make("div", { className: "row" }, make("small", {}, when(since)), make("small", {}, "Now")));
}

/** Each run with the deeds that follow it, newest first. @type {(events: Happening[]) => {run: Happening, deeds: Happening[]}[]} */
function byRun(events) {
  /** @type {{run: Happening, deeds: Happening[]}[]} */
  const runs = [];
  for (const event of events) {
    if (event.kind !== "did") runs.unshift({ run: event, deeds: [] });
    else runs.find(({ run }) => run.kind !== "not_run")?.deeds.push(event);
  }
  return runs;
}

/** @type {(entry: {run: Happening, deeds: Happening[]}) => HTMLElement} */
function runView({ run, deeds }) {
  const deed = (/** @type {Happening} */ { time, text }) => make("div", {}, spoken(text) + (when(time) === when(run.time) ? "" : `, at ${when(time)}`));
  return make("li", { className: `step ${run.kind === "ran" ? "" : run.kind === "failed" ? "problem" : "idle"}` },
    make("small", {}, `${when(run.time)} · ${withNames(run.text)}`), ...deeds.slice(0, 10).map(deed), run.detail ? make("div", {}, withNames(run.detail)) : "");
}

/** @type {(text: string, place: HTMLElement) => Promise<import("./common.js").Reply>} */
export async function rehearse(text, place) {
  place.replaceChildren(make("p", { className: "muted", role: "status" }, "Playing last week…"));
  place.scrollIntoView({ block: "center" });
  const reply = await call("POST", "rehearsal", { text }, 100);
  place.replaceChildren();
  if (!reply.ok) return reply;
  const { ran = 0, not_run = 0, failed = 0 } = reply.counts;
  const runs = byRun(reply.events);
  const summary = [
    ran ? `It would have run ${times(ran)}.` : "It would not have run.", not_run && `It was set off and held back ${times(not_run)}.`,
    failed && `It would have failed ${times(failed)}.`, runs.length < ran + not_run + failed && `The last ${runs.length} are shown.`,
  ];
  const heading = make("h3", { tabIndex: -1 }, summary.filter(Boolean).join(" "));
  place.append(heading, strip(reply.events, reply.since), ...reply.limits.map((/** @type {string} */ limit) => make("p", { className: "note" }, limit)),
    longList(runs, runView, 8), make("small", {}, "No device was touched."));
  heading.focus({ preventScroll: true });
  place.scrollIntoView({ block: "start" });
  return reply;
}
