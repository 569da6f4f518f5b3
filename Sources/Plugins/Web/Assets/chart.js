// An entity's history: a line for a number, and a band for anything else.
import { call, make, show, when } from "/common.js";
import { domainOf, domains } from "/house.js";
import { amount, stateInWords, svg } from "/words.js";

/**
 * @typedef {import("./common.js").Entity} Entity
 * @typedef {{from: number, until: number, state: string, value: number, min?: number, max?: number}} Spell
 * @typedef {(time: number) => number} Scale
 */

const SPANS = { Hour: "1h", Day: "24h", Week: "7d", Month: "30d", Year: "365d" };
const [WIDTH, LEFT, HEIGHT] = [340, 38, 130];

/** Each point lasts until the next, or until a gap. @type {(history: import("./common.js").Reply) => Spell[]} */
function spellsOf({ points, gaps, until }) {
  const marks = [...gaps.map((/** @type {any} */ gap) => ({ time: gap.from })), ...points].map((point) => ({ ...point, from: Date.parse(point.time) }));
  return marks.sort((a, b) => a.from - b.from)
    .map((mark, index) => ({ ...mark, until: marks[index + 1]?.from ?? Date.parse(until), value: mark.state?.trim() ? Number(mark.state) : NaN }))
    .filter(({ state }) => state !== undefined);
}

/** @type {(spells: Spell[], x: Scale, unit: string) => {shapes: SVGElement[], height: number, summary: string}} */
function line(spells, x, unit) {
  const numbers = spells.filter(({ value }) => isFinite(value));
  const [low, high] = [Math.min(...numbers.map(({ min, value }) => min ?? value)), Math.max(...numbers.map(({ max, value }) => max ?? value))];
  const y = (/** @type {number} */ value) => (high > low ? 8 + ((high / 2 - value / 2) / (high / 2 - low / 2) || 0) * (HEIGHT - 16) : HEIGHT / 2);
  const path = numbers.map(({ from, until, value, min }, index) => {
    const isJoined = numbers[index - 1]?.until === from;
    return `${isJoined ? "L" : "M"}${x(from)} ${y(value)}${min === undefined || numbers[index + 1]?.from !== until ? `H${x(until)}` : ""}`;
  });
  const ranges = numbers.filter(({ min }) => min !== undefined).map(({ from, until, min, max }) => `M${x(from)} ${y(min)}V${y(max)}H${x(until)}V${y(min)}z`);
  const short = new Intl.NumberFormat([], high - low > 5000 ? { notation: "compact" } : { maximumFractionDigits: high - low > 20 ? 0 : high - low > 1 ? 1 : 2, useGrouping: false });
  const grid = [...new Set([low, low / 2 + high / 2, high])].flatMap((value) => [
    svg("path", { class: "grid", d: `M${LEFT} ${y(value)}H${WIDTH}` }), svg("text", { x: LEFT - 4, y: y(value) + 4, "text-anchor": "end" }, short.format(value)),
  ]);
  const shapes = [...grid, svg("path", { class: "range", d: ranges.join("") }), svg("path", { class: "line", d: path.join("") })];
  return { shapes, height: HEIGHT, summary: `Lowest ${amount(String(low), unit)}, highest ${amount(String(high), unit)}` };
}

/** @type {(spells: Spell[], x: Scale, entity: Entity) => {shapes: SVGElement[], height: number, summary: string, legend: HTMLElement[]}} */
function band(spells, x, entity) {
  const isAtRest = (/** @type {string} */ state) => ["unknown", "unavailable", ...domains.get(domainOf(entity))?.rest ?? []].includes(state);
  const states = [...new Set(spells.map(({ state }) => state))];
  const active = states.filter((state) => !isAtRest(state)).sort((a, b) => a.length - b.length);
  const tone = (/** @type {string} */ state) => (/^un(known|available)$/.test(state) ? "tone-none" : isAtRest(state) ? "tone-rest" : `tone-${active.indexOf(state) % 5}`);
  // A door that was open for a minute must still show in a week, so what is active is drawn last and never too thin.
  const shapes = [...spells].sort((a, b) => Number(isAtRest(b.state)) - Number(isAtRest(a.state))).map(({ from, until, state }) =>
    svg("rect", { class: tone(state), x: Math.min(x(from), WIDTH - 1.5), width: Math.max(1.5, x(until) - x(from)), y: 0, height: 36 }));
  const legend = states.slice(0, 8).map((state) => make("li", { className: tone(state) }, stateInWords(entity, state)));
  return { shapes, height: 36, summary: `${spells.length - 1} ${spells.length === 2 ? "change" : "changes"}`, legend };
}

/** @type {(entity: Entity, history: import("./common.js").Reply) => Element[]} */
function chart(entity, history) {
  const spells = spellsOf(history);
  if (!spells.length) return [make("p", { className: "muted" }, "Nothing was recorded in that time.")];
  const [since, until] = [Date.parse(history.since), Date.parse(history.until)];
  const isNumber = spells.some(({ value }) => isFinite(value));
  const left = isNumber ? LEFT : 0;
  const x = (/** @type {number} */ time) => Math.round((left + ((time - since) / (until - since)) * (WIDTH - left)) * 10) / 10;
  const { shapes, height, summary, legend = [] } = isNumber ? line(spells, x, entity.unit ?? "") : band(spells, x, entity);
  const gaps = history.gaps.map((/** @type {any} */ gap) => [x(Date.parse(gap.from)), x(Date.parse(gap.until))]).filter(([from, to]) => to > from);
  const format = until - since > 2e8 ? { day: "numeric", month: "short" } : { hour: "numeric", minute: "2-digit" };
  const times = [0, 0.5, 1].map((share, index) => svg("text", { x: left + share * (WIDTH - left), y: height + 15, "text-anchor": ["start", "middle", "end"][index] },
    new Date(since + share * (until - since)).toLocaleString([], format)));
  const picture = svg("svg", { class: "chart", viewBox: `0 0 ${WIDTH} ${height + 20}`, role: "img", "aria-label": `History. ${summary}` },
    ...gaps.map(([from, to]) => svg("rect", { class: "gap", x: from, width: to - from, y: 0, height })), ...shapes, ...times);
  const caption = make("p", { className: "muted" }, summary);
  picture.onpointermove = picture.onpointerdown = ({ clientX }) => {
    const box = picture.getBoundingClientRect();
    const place = ((clientX - box.left) / box.width) * WIDTH;
    const spell = spells.find(({ from, until }) => x(from) - 1 <= place && place <= x(until) + 1);
    show(caption, spell ? `${when(new Date(spell.from).toISOString())}: ${stateInWords(entity, spell.state)}` : "Not recorded");
  };
  picture.onpointerleave = () => show(caption, summary);
  return [picture, make("ul", { className: "legend" }, ...legend, gaps.length ? make("li", { className: "gap" }, "Not recorded") : ""), caption];
}

/** `onSpan` hears of each span that is shown. @type {(entity: Entity, onSpan: (since: string) => void) => HTMLElement} */
export function historyView(entity, onSpan) {
  const [place, csv] = [make("div", { className: "plot" }), make("a", { download: "" }, "CSV")];
  let wanted = "";
  async function load(/** @type {string} */ since) {
    const query = `?entity=${entity.id}&since=${(wanted = since)}`;
    csv.href = `/api/history.csv${query}`;
    for (const button of buttons) button.ariaPressed = String(button.value === since);
    onSpan(since);
    const history = await call("GET", `history${query}`);
    if (wanted === since) place.replaceChildren(...(history.ok ? chart(entity, history) : [make("p", { className: "muted" }, history.message)]));
  }
  const buttons = Object.entries(SPANS).map(([label, value]) => make("button", { value, onclick: () => load(value) }, label));
  load(SPANS.Day);
  return make("section", {}, make("div", { className: "row" }, make("h3", {}, "History"), csv), make("div", { className: "spans" }, ...buttons), place);
}
