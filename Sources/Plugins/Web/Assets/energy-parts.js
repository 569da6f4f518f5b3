// Energy in words, today's on Home, and the master's correction of an hour.
import { call, make, show, tell } from "./common.js";
import { me } from "./house.js";
import { labelled } from "./inputs.js";
import { closeSheet, openSheet, slowButton } from "./sheet.js";
import { amount } from "./words.js";

/**
 * @typedef {{name: string, unit: string, total: ?number, cost: ?number, amounts: ?number[], entity?: string, role?: string, room?: ?string, from_power?: boolean}} Line
 * @typedef {import("./common.js").Reply & {by: string, periods: string[], until: string, currency: ?string, meters: Line[], rooms: Line[], totals: Record<string, Line>,
 *   uncounted: {entity: string, name: string}[], troubles: string[]}} Statement
 */

/** @type {(number: ?number, unit: string) => string} */
export const figure = (number, unit) => (number === null ? "–" : amount(number.toFixed(3), unit));

/** @type {(cost: ?number, currency: ?string) => string} */
export function money(cost, currency) {
  if (cost === null) return "";
  return /^[A-Z]{3}$/.test(currency) ? cost.toLocaleString([], { style: "currency", currency }) : amount(cost.toFixed(2), currency, 2);
}

/** A period by the hub's own clock, wherever the browser is. @type {(start: string, by: string) => string} */
export function periodName(start, by) {
  /** @type {Record<string, Intl.DateTimeFormatOptions>} */
  const formats = { hour: { timeStyle: "short" }, day: { weekday: "short", day: "numeric", month: "short", year: "numeric" }, month: { month: "long", year: "numeric" }, year: { year: "numeric" } };
  return new Date(`${start.slice(0, 10)}T${start.slice(11, 16) || "12:00"}Z`).toLocaleString([], { ...formats[by], timeZone: "UTC" });
}

/** The button that corrects one hour, for the master where a meter is shown alone. @type {(statement: Statement, line: Line, index: number, then: () => void) => HTMLElement|string} */
export function correct(statement, line, index, then) {
  const hour = statement.periods[index];
  if (me.role !== "master" || !line.entity || Date.parse(hour) > Date.now()) return "";
  const input = make("input", { type: "number", step: "any", required: true, value: line.amounts[index] ?? 0 });
  const status = make("p", { className: "error", role: "alert" });
  const save = slowButton("Save", async () => {
    if (!input.reportValidity()) return;
    const reply = await call("POST", "energy", { entity: line.entity, hour, amount: input.value });
    if (!reply.ok) return show(status, reply.message);
    closeSheet();
    tell(reply);
    then();
  }, "primary");
  const form = [labelled(`${line.name}, in ${line.unit}`, input, "What it really used in that hour."), status, make("div", { className: "buttons footer" }, save)];
  return make("button", { className: "quiet", onclick: () => openSheet(`${periodName(hour, "day")}, ${periodName(hour, "hour")}`, form) }, "Correct it");
}

/** @type {(statement: Statement, lines: Line[]) => HTMLElement} */
export const figuresView = ({ currency }, lines) => make("ul", { className: "figures" }, ...lines.map(({ name, total, unit, cost }) =>
  make("li", {}, make("small", {}, name), make("strong", {}, figure(total, unit)), make("small", {}, money(cost, currency)))));

/** Keeps today's figures in `place` for as long as that is on the page. @type {(place: HTMLElement) => Promise<void>} */
export async function showToday(place) {
  if (!place.isConnected) return;
  setTimeout(() => showToday(place), 300000);
  const statement = /** @type {Statement} */ (await call("GET", "energy?by=day"));
  place.replaceChildren(figuresView(statement, ["use", "solar", "gas", "water"].map((name) => statement.totals?.[name]).filter(Boolean)));
}
