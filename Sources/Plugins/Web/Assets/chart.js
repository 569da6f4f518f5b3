// The history of some entities on one axis of time: lines for numbers, a plot for each unit, and a band for anything else.
import { fit, sayInstead, timeAxis, valueAxis } from "./axes.js";
import { call, make, show, when } from "./common.js";
import { domainOf, domains } from "./house.js";
import { amount, stateInWords, svg } from "./words.js";

/**
 * @typedef {import("./common.js").Entity} Entity
 * @typedef {import("./axes.js").Scale} Scale
 * @typedef {{from: number, until: number, state: string, value: number, min?: number, max?: number}} Spell
 * @typedef {{entity: Entity, name: string, unit: string, attribute?: string, spells: Spell[], gaps: number[][], isNumber: boolean}} Series
 * @typedef {{left: number, width: number, height: number}} Box
 * @typedef {{shapes: SVGElement[], legend: HTMLElement[], summary: string}} Drawing
 */

export const SPANS = { Hour: "1h", Day: "24h", Week: "7d", Month: "30d", Year: "365d" };
/** @type {Record<string, string>} */
const ATTRIBUTES = { current_temperature: "measured", temperature: "target", target_temp_low: "heat to", target_temp_high: "cool to" };
/** The entities on the page History. @type {{ids: string[]}} */
export const compared = { ids: JSON.parse(localStorage.getItem("compared") ?? "[]") };

/** Each point lasts until the next. A time in which the hub was down or the device away is a gap. @type {(entity: Entity, attribute: string|undefined, history: import("./common.js").Reply) => Series} */
function seriesOf(entity, attribute, { points, gaps, until, unit }) {
  const marks = [...gaps.map((/** @type {any} */ gap) => ({ time: gap.from })), ...points].map((point) => ({ ...point, from: Date.parse(point.time) }));
  const all = marks.sort((a, b) => a.from - b.from)
    .map((mark, index) => ({ ...mark, until: marks[index + 1]?.from ?? Date.parse(until), value: mark.state?.trim() ? Number(mark.state) : NaN }));
  const isGap = (/** @type {Spell} */ { state }) => state === undefined || state === "unavailable";
  const name = attribute && !entity.id.startsWith("weather.") ? `${entity.name}, ${ATTRIBUTES[attribute]}` : entity.name;
  const spells = all.filter((spell) => !isGap(spell));
  return { entity, attribute, name, unit: unit ?? "", spells, gaps: all.filter(isGap).map(({ from, until }) => [from, until]), isNumber: spells.some(({ value }) => isFinite(value)) };
}

/** @type {(series: Series, state: string) => string} */
const inWords = ({ entity, attribute, unit }, state) => (attribute ? amount(state, unit) : stateInWords(entity, state));

/** @type {(all: Series[], x: Scale, box: Box, isNamed: boolean) => Drawing} */
function lines(all, x, box, isNamed) {
  const numbers = all.map(({ spells }) => spells.filter(({ value }) => isFinite(value)));
  const [low, high] = [Math.min(...numbers.flat().map(({ min, value }) => min ?? value)), Math.max(...numbers.flat().map(({ max, value }) => max ?? value))];
  const { y, shapes } = valueAxis(low, high, box);
  const paths = numbers.flatMap((own, tone) => {
    const path = own.map(({ from, until, value, min }, index) =>
      `${own[index - 1]?.until === from ? "L" : "M"}${x(from)} ${y(value)}${min === undefined || own[index + 1]?.from !== until ? `H${x(until)}` : ""}`);
    const ranges = own.filter(({ min }) => min !== undefined).map(({ from, until, min, max }) => `M${x(from)} ${y(min)}V${y(max)}H${x(until)}V${y(min)}z`);
    return [svg("path", { class: `range tone-${tone % 8}`, d: ranges.join("") }), svg("path", { class: `line tone-${tone % 8}`, d: path.join("") })];
  });
  const legend = isNamed ? all.map(({ name, unit }, tone) => make("li", { className: `tone-${tone % 8}` }, unit ? `${name} (${unit})` : name)) : [];
  return { shapes: [...shapes, ...paths], legend, summary: `Lowest ${amount(String(low), all[0].unit)}, highest ${amount(String(high), all[0].unit)}` };
}

/** @type {(series: Series, x: Scale, box: Box, isNamed: boolean) => Drawing} */
function band({ spells, entity, name }, x, { width, height }, isNamed) {
  const isAtRest = (/** @type {string} */ state) => ["unknown", ...domains.get(domainOf(entity))?.rest ?? []].includes(state);
  const states = [...new Set(spells.map(({ state }) => state))];
  const active = states.filter((state) => !isAtRest(state)).sort((a, b) => a.length - b.length);
  const tone = (/** @type {string} */ state) => (state === "unknown" ? "tone-none" : isAtRest(state) ? "tone-rest" : `tone-${active.indexOf(state) % 8}`);
  // A door that was open for a minute must still show in a week, so what is active is drawn last and never too thin.
  const shapes = [...spells].sort((a, b) => Number(isAtRest(b.state)) - Number(isAtRest(a.state))).map(({ from, until, state }) =>
    svg("rect", { class: tone(state), x: Math.min(x(from), width - 1.5), width: Math.max(1.5, x(until) - x(from)), y: 0, height }));
  const legend = states.slice(0, 8).map((state, index) => make("li", { className: tone(state) }, `${isNamed && !index ? `${name}: ` : ""}${stateInWords(entity, state)}`));
  const changes = spells.filter(({ state }) => state !== "unknown").filter(({ state }, index, known) => index && known[index - 1].state !== state).length;
  return { shapes, legend, summary: `${changes} ${changes === 1 ? "change" : "changes"}` };
}

/** @type {(all: Series[], since: number, until: number, width: number) => Element[]} */
function chart(all, since, until, width) {
  const numeric = all.filter(({ isNumber }) => isNumber);
  const panels = [...[...new Set(numeric.map(({ unit }) => unit))].map((unit) => numeric.filter((one) => one.unit === unit)), ...all.filter(({ isNumber }) => !isNumber).map((one) => [one])];
  const plots = panels.filter(([{ isNumber }]) => isNumber).length;
  const left = numeric.length ? 44 : 0;
  const x = (/** @type {number} */ time) => Math.round((left + ((time - since) / (until - since)) * (width - left)) * 10) / 10;
  const caption = make("p", { className: "muted caption" });
  let usual = "";
  const parts = panels.flatMap((panel) => {
    const box = { left, width, height: panel[0].isNumber ? Math.round(Math.min(Math.max(width * 0.42, 130), (innerHeight * 0.5) / Math.min(plots, 2))) : 36 };
    const { shapes, legend, summary } = panel[0].isNumber ? lines(panel, x, box, all.length > 1) : band(panel[0], x, box, all.length > 1);
    const gaps = panel.length > 1 ? [] : panel[0].gaps.map((gap) => gap.map(x)).filter(([from, to]) => to > from);
    const picture = svg("svg", { class: "chart", width, height: box.height + 20, role: "img", "aria-label": `History of ${panel.map(({ name }) => name).join(" and ")}. ${summary}` },
      ...gaps.map(([from, to]) => svg("rect", { class: "gap", x: from, width: to - from, y: 0, height: box.height })), ...timeAxis(since, until, x, box), ...shapes);
    usual ||= summary;
    picture.onpointermove = picture.onpointerdown = ({ clientX }) => {
      const place = clientX - picture.getBoundingClientRect().left;
      const found = all.map(({ spells }) => spells.find(({ from, until }) => x(from) - 1 <= place && place <= x(until) + 1));
      const time = all.length === 1 && found[0] ? found[0].from : since + (Math.max(0, place - left) / (width - left)) * (until - since);
      const words = all.map((series, index) => `${all.length > 1 ? `${series.name} ` : ""}${found[index] ? inWords(series, found[index].state) : "not recorded"}`);
      show(caption, `${when(new Date(time).toISOString())}: ${words.join(" · ")}`);
    };
    picture.onpointerleave = () => show(caption, usual);
    return [picture, make("ul", { className: "legend" }, ...legend, gaps.length ? make("li", { className: "gap" }, "Not recorded") : "")];
  });
  show(caption, usual);
  return [...parts, caption];
}

/** Draws the entities for the span that `query` names, unless another has been asked for meanwhile. @type {(place: HTMLElement, chosen: Entity[], query: string) => Promise<void>} */
export async function plot(place, chosen, query) {
  const key = (place.dataset.wanted = `${chosen.map(({ id }) => id)} ${query}`);
  const keptOf = (/** @type {Entity} */ { id, attributes }) => (/^(climate|water_heater|weather)\./.test(id) ? Object.keys(ATTRIBUTES).filter((name) => name in attributes) : []);
  /** @type {Series[]} */
  const all = [];
  let span = [0, 0];
  // The hub answers one question at a time anyway, and turns away too many at once.
  for (const [entity, attribute] of chosen.flatMap((entity) => [...keptOf(entity), undefined].map((name) => /** @type {const} */ ([entity, name])))) {
    const history = await call("GET", `history?entity=${entity.id}&${query}${attribute ? `&attribute=${attribute}` : ""}`);
    if (place.dataset.wanted !== key) return;
    if (!history.ok) return sayInstead(place, chosen.length > 1 ? `${entity.name}: ${history.message}` : history.message);
    span = [history.since, history.until].map(Date.parse);
    all.push(seriesOf(entity, attribute, history));
  }
  const known = all.filter(({ spells }) => spells.length);
  if (known.length) fit(place, (width) => chart(known, span[0], span[1], width));
  else sayInstead(place, chosen.length ? "Nothing was recorded in that time." : "Choose what to plot.");
}

/** `onSpan` hears of each span that is shown. @type {(entity: Entity, onSpan: (since: string) => void) => HTMLElement} */
export function historyView(entity, onSpan) {
  const [place, csv] = [make("div", { className: "plot" }), make("a", { download: "" }, "CSV")];
  function load(/** @type {string} */ since) {
    csv.href = `/api/history.csv?entity=${entity.id}&since=${since}`;
    for (const button of buttons) button.ariaPressed = String(button.value === since);
    onSpan(since);
    plot(place, [entity], `since=${since}`);
  }
  const buttons = Object.entries(SPANS).map(([label, value]) => make("button", { value, onclick: () => load(value) }, label));
  const compare = make("a", { href: "#history", onclick: () => (compared.ids = [entity.id]) }, "Compare");
  load(SPANS.Day);
  return make("section", {}, make("div", { className: "row" }, make("h3", {}, "History"), make("span", { className: "links" }, compare, csv)), make("div", { className: "spans" }, ...buttons), place);
}
