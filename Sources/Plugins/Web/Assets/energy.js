// The page Energy: what the house has used in a day, a month, a year or all years, and what that has cost.
import { fit, timeAxis, valueAxis } from "./axes.js";
import { call, find, make, show } from "./common.js";
import { card, longList } from "./house.js";
import { correct, figure, figuresView, money, periodName } from "./energy-parts.js";
import { svg } from "./words.js";

/**
 * @typedef {import("./energy-parts.js").Line} Line
 * @typedef {import("./energy-parts.js").Statement} Statement
 * @typedef {{line: Line, tone: string, sign?: number}} Layer
 */

/** The periods that each span is cut into. @type {Record<string, string>} */
const SPANS = { Day: "hour", Month: "day", Year: "month", Years: "year" };
/** Each flow's colour, and whether it goes into the house or out. @type {Record<string, [string, number]>} */
const FLOWS = { solar: ["1", 1], battery_out: ["0", 1], grid: ["2", 1], battery_in: ["5", -1], export: ["3", -1] };
/** The devices that get a colour of their own. */
const FOREMOST = 6;

/** `meter` is the one that is shown alone, if any. @type {{by: string, date: Date, meter: ?string, grouping: string}} */
const view = { by: "hour", date: new Date(), meter: null, grouping: "meters" };

/** The first day of the span that is so many after the one shown. @type {(ahead: number) => Date} */
function startOf(ahead) {
  const [year, month, day] = [view.date.getFullYear(), view.date.getMonth(), view.date.getDate()];
  return { hour: new Date(year, month, day + ahead), day: new Date(year, month + ahead), month: new Date(year + ahead, 0), year: new Date(year - 9 + 10 * ahead, 0) }[view.by];
}

/** @type {(date: Date) => string} */
const dayOf = (date) => [date.getFullYear(), date.getMonth() + 1, date.getDate()].map((part) => String(part).padStart(2, "0")).join("-");

/** @type {(change: Partial<typeof view>) => void} */
function go(change) {
  Object.assign(view, change);
  if ("meter" in change) scrollTo(0, 0);
  showEnergy();
}

/** Stacked bars. Tapping one tells its figures, and offers to open it. @type {(statement: Statement, layers: Layer[]) => HTMLElement} */
function bars(statement, layers) {
  // The axis is labelled in the browser's zone, and is to show the hub's hours.
  const shift = Date.parse(statement.periods[0].slice(0, 19)) - Date.parse(statement.periods[0]);
  const edges = [...statement.periods, statement.until].map((edge) => Date.parse(edge) + shift);
  const stacks = statement.periods.map((_, index) => {
    const ends = [0, 0];
    return layers.map(({ line, tone, sign = 1 }) => {
      const size = (line.amounts[index] ?? 0) * sign;
      return { tone, from: ends[Number(size > 0)], to: (ends[Number(size > 0)] += size) };
    });
  });
  const tops = stacks.flat().map(({ to }) => to);
  const [place, caption] = [make("div"), make("p", { className: "muted caption", role: "status" }, "Tap a bar for its figures.")];
  fit(place, (width) => {
    const box = { left: 44, width, height: Math.round(Math.min(Math.max(width * 0.4, 150), 260)) };
    const { y, shapes } = valueAxis(Math.min(0, ...tops), Math.max(0.1, ...tops), box);
    const x = (/** @type {number} */ time) => box.left + ((time - edges[0]) / (edges.at(-1) - edges[0])) * (width - box.left);
    const marker = svg("rect", { class: "gap", y: 0, height: box.height });
    const rects = stacks.flatMap((stack, index) => stack.filter(({ from, to }) => from !== to).map(({ tone, from, to }) => {
      const room = x(edges[index + 1]) - x(edges[index]);
      return svg("rect", { class: `tone-${tone}`, x: x(edges[index]) + room * 0.12, width: room * 0.76, y: y(Math.max(from, to)), height: Math.abs(y(from) - y(to)) });
    }));
    const picture = svg("svg", { class: "chart", width, height: box.height + 20, role: "img", tabindex: 0, "aria-label": `${layers.map(({ line }) => line.name).join(", ")} by ${statement.by}. The arrow keys go through the bars.` },
      marker, ...timeAxis(edges[0], edges.at(-1), x, box, (edges[1] - edges[0]) * 0.9), ...shapes, ...rects);
    let chosen = -1;
    const choose = (/** @type {number} */ index) => {
      chosen = Math.min(Math.max(index, 0), stacks.length - 1);
      marker.setAttribute("x", String(x(edges[chosen])));
      marker.setAttribute("width", String(x(edges[chosen + 1]) - x(edges[chosen])));
      caption.replaceChildren(...periodView(statement, layers, chosen));
    };
    picture.onclick = ({ clientX }) => choose(edges.findLastIndex((edge) => x(edge) <= clientX - picture.getBoundingClientRect().left));
    picture.onkeydown = ({ key }) => /^Arrow(Left|Right)$/.test(key) && choose(chosen + (key === "ArrowLeft" ? -1 : 1));
    return [picture];
  });
  const legend = make("ul", { className: "legend" }, ...layers.map(({ line, tone }) => make("li", { className: `tone-${tone}` }, layers.length > 1 ? line.name : line.unit)));
  return make("div", { className: "plot" }, place, legend, caption);
}

/** @type {(statement: Statement, layers: Layer[], index: number) => (string|HTMLElement)[]} */
function periodView(statement, layers, index) {
  const known = layers.map(({ line }) => line).filter(({ amounts }) => amounts[index] !== null);
  const words = known.map(({ name, amounts, unit }) => `${layers.length > 1 ? `${name} ` : ""}${figure(amounts[index], unit)}`).join(" · ");
  const start = statement.periods[index];
  const by = { year: "month", month: "day", day: "hour" }[statement.by];
  const open = by && make("button", { className: "quiet", onclick: () => go({ by, date: new Date(`${start.slice(0, 10)}T12:00`) }) }, "Open it");
  return [`${periodName(start, statement.by)}: ${words || "not recorded"} `, open || (view.meter ? correct(statement, layers[0].line, index, showEnergy) : "")];
}

/** @type {(statement: Statement, lines: Line[]) => HTMLElement} */
function rankingView({ currency }, lines) {
  const most = Math.max(...lines.map(({ total }) => total ?? 0)) || 1;
  return longList(lines, ({ entity, name, room, total, unit, cost, from_power }) => {
    const parts = [
      make("span", {}, name, make("small", {}, [room, from_power && "from its power"].filter(Boolean).join(" · "))),
      make("span", {}, figure(total, unit), make("small", {}, money(cost, currency))), make("meter", { max: most, value: total ?? 0, ariaHidden: "true" }),
    ];
    return make("li", {}, entity ? make("button", { className: "ranked", onclick: () => go({ meter: entity }) }, ...parts) : make("div", { className: "ranked" }, ...parts));
  }, 10);
}

/** @type {(statement: Statement) => HTMLElement} */
function devicesView(statement) {
  const lines = view.grouping === "rooms" ? statement.rooms : statement.meters.filter(({ role }) => role === "devices");
  const layers = lines.slice(0, FOREMOST).filter(({ total }) => total).map((line, tone) => ({ line, tone: String(tone) }));
  const others = statement.periods.map((_, index) => lines.slice(FOREMOST).reduce((sum, { amounts }) => (amounts[index] === null ? sum : sum + amounts[index]), /** @type {?number} */ (null)));
  if (others.some(Boolean)) layers.push({ line: { ...lines[0], entity: undefined, name: "Others", amounts: others }, tone: "rest" });
  const tabs = [["meters", "By device"], ["rooms", "By room"]].map(([grouping, label]) => make("button", { ariaPressed: String(view.grouping === grouping), onclick: () => go({ grouping }) }, label));
  const rest = statement.totals.rest;
  return card("Devices", make("div", { className: "spans" }, ...tabs), layers.length ? bars(statement, layers) : "", rankingView(statement, lines),
    rest?.total ? make("small", {}, `${figure(rest.total, rest.unit)} went to what has no meter.`) : "");
}

/** @type {(statement: Statement) => (HTMLElement|string)[]} */
function cardsOf(statement) {
  const { totals, meters, uncounted } = statement;
  const alone = meters.find(({ entity }) => entity === view.meter);
  if (alone) return [card(alone.name, figuresView(statement, [{ ...alone, name: "In all" }]), bars(statement, [{ line: alone, tone: "0" }]), make("button", { className: "quiet", onclick: () => go({ meter: null }) }, "Back to the whole house"))];
  const flows = Object.entries(FLOWS).filter(([role]) => totals[role]).map(([role, [tone, sign]]) => ({ line: totals[role], tone, sign }));
  const sources = meters.filter(({ role }) => role !== "devices");
  const unused = make("details", {}, make("summary", {}, `Not counted (${uncounted.length})`), make("small", {}, "These would count something twice, are no use of the house's, or have a name that leaves it open. To count one, name it under energy."),
    longList(uncounted, ({ name, entity }) => make("li", { className: "row" }, make("span", {}, name, make("small", {}, entity)))));
  return [
    statement.troubles.length ? card("Meters without readings", ...statement.troubles.map((trouble) => make("p", {}, trouble))) : "",
    totals.use || flows.length ? card("Electricity", figuresView(statement, [totals.use, ...flows.map(({ line }) => line)].filter(Boolean)), flows.length ? bars(statement, flows) : "",
      totals.grid ? "" : make("small", {}, "This is the sum of the devices, since the hub knows of no meter for the grid.")) : "",
    totals.devices ? devicesView(statement) : "",
    ...[["gas", "4"], ["water", "2"]].filter(([role]) => totals[role]).map(([role, tone]) => card(totals[role].name, figuresView(statement, [{ ...totals[role], name: "In all" }]), bars(statement, [{ line: totals[role], tone }]))),
    sources.length || uncounted.length ? card("The house's meters", sources.length ? rankingView(statement, sources) : "", uncounted.length ? unused : "") : "",
  ];
}

export async function showEnergy() {
  const query = `?since=${dayOf(startOf(0))}&until=${dayOf(new Date(startOf(1).getTime() - 1))}&by=${view.by}`;
  find("#energy-csv").href = `/api/energy.csv${query}`;
  find("#energy-later").disabled = startOf(1) > new Date();
  for (const button of find("#energy-spans").children) button.ariaPressed = String(button.value === view.by);
  const whole = { hour: "day", day: "month", month: "year" }[view.by];
  show(find("#energy-span"), whole ? periodName(dayOf(view.date), whole) : `${startOf(0).getFullYear()} to ${view.date.getFullYear()}`);
  const statement = /** @type {Statement} */ (await call("GET", `energy${query}`));
  if (!find("#energy-csv").href.endsWith(query)) return;
  const note = make("p", { className: "muted" }, statement.message ?? "The hub has found no meter. It takes a sensor in kWh or W, or one for gas or water.");
  find("#energy-cards").replaceChildren(...(statement.meters?.length ? cardsOf(statement) : [card("Nothing to show", note)]));
}

/** @type {(ahead: number) => void} */
const step = (ahead) => go({ date: view.by === "year" ? new Date(view.date.getFullYear() + 10 * ahead, 0) : startOf(ahead) });
find("#energy-spans").append(...Object.entries(SPANS).map(([label, by]) => make("button", { value: by, onclick: () => go({ by }) }, label)));
find("#energy-earlier").onclick = () => step(-1);
find("#energy-later").onclick = () => step(1);
