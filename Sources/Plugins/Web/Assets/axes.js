// What all plots share: round ticks, and a picture of the size that there is room for.
import { make } from "./common.js";
import { svg } from "./words.js";

/** @typedef {(value: number) => number} Scale */

const [MINUTE, HOUR, DAY] = [6e4, 36e5, 864e5];
/** The steps between the ticks of a time axis. Those of a month and more are counted in months. */
const STEPS = [...[1, 5, 10, 15, 30].map((count) => count * MINUTE), ...[1, 2, 3, 6, 12].map((count) => count * HOUR), ...[1, 2, 7, 14, 31, 62, 93, 186, 372, 744, 1860].map((count) => count * DAY)];

/** Round values that span both ends, and the lines and labels for them. @type {(low: number, high: number, box: {left: number, width: number, height: number}) => {y: Scale, shapes: SVGElement[]}} */
export function valueAxis(low, high, { left, width, height }) {
  const rough = (high / 2 - low / 2 || Math.abs(high) / 20 || 0.5) / Math.max(1, Math.round(height / 90));
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough * 0.999) ?? 10);
  const first = Math.floor(low / step + 1e-9);
  const count = Math.min(Math.max(Math.ceil(high / step - 1e-9) - first, 1), 12) || 1;
  const y = (/** @type {number} */ value) => Math.round((height - ((value / step - first) / count) * (height - 8)) * 10) / 10 || 0;
  const isLarge = step >= 1000 && step * 50 > Math.abs(high);
  const short = new Intl.NumberFormat([], isLarge ? { notation: "compact" } : { maximumFractionDigits: Math.min(Math.max(0, -Math.floor(Math.log10(step))), 12), useGrouping: false });
  const shapes = Array.from({ length: count + 1 }, (_, index) => (first + index) * step + 0).flatMap((value) => [
    svg("path", { class: "grid", d: `M${left} ${y(value)}H${width}` }), svg("text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, short.format(value)),
  ]);
  return { y, shapes };
}

/** The round local times in a span, no closer than `least` milliseconds. @type {(since: number, until: number, least: number) => {time: number, label: string}[]} */
function timeTicks(since, until, least) {
  const step = STEPS.find((known) => known >= least) ?? STEPS.at(-1);
  const months = Math.floor(step / (31 * DAY));
  const start = new Date(since);
  const [year, month, day] = [start.getFullYear(), start.getMonth(), start.getDate()];
  const monday = step >= 7 * DAY ? day - (start.getDay() + 6) % 7 : day;
  const at = (/** @type {number} */ index) => (months ? new Date(year, index * months) : new Date(year, month, monday, 0, (index * step) / MINUTE));
  const ticks = [];
  for (let index = 0; at(index).getTime() <= until; index++) {
    const date = at(index);
    const isMidnight = !date.getHours() && !date.getMinutes();
    /** @type {Intl.DateTimeFormatOptions} */
    const format = months ? (date.getMonth() ? { month: "short" } : { year: "numeric" }) : isMidnight ? { day: "numeric", month: "short" } : { hour: "numeric", minute: "2-digit" };
    if (date.getTime() >= since && date.getTime() !== ticks.at(-1)?.time) ticks.push({ time: date.getTime(), label: date.toLocaleString([], format) });
  }
  return ticks;
}

/** @type {(since: number, until: number, x: Scale, box: {left: number, width: number, height: number}, least?: number) => SVGElement[]} */
export const timeAxis = (since, until, x, { left, width, height }, least = 0) => timeTicks(since, until, Math.max(least, ((until - since) * 62) / (width - left))).flatMap(({ time, label }) => [
  svg("path", { class: "grid", d: `M${x(time)} 0V${height + 4}` }),
  ...(x(time) > width - 18 ? [] : [svg("text", { x: x(time), y: height + 16, "text-anchor": x(time) < 24 ? "start" : "middle" }, label)]),
]);

/** @type {WeakMap<Element, ResizeObserver>} */
const observers = new WeakMap();

/** Fills `place` now, and again whenever its width changes. @type {(place: HTMLElement, draw: (width: number) => (Node|string)[]) => void} */
export function fit(place, draw) {
  let drawn = 0;
  const fill = () => place.clientWidth && place.clientWidth !== drawn && place.replaceChildren(...draw((drawn = place.clientWidth)));
  observers.get(place)?.disconnect();
  observers.set(place, new ResizeObserver(() => requestAnimationFrame(fill))).get(place).observe(place);
  fill();
}

/** Shows a sentence in place of a picture. @type {(place: HTMLElement, sentence: string) => void} */
export const sayInstead = (place, sentence) => fit(place, () => [make("p", { className: "muted" }, sentence)]);
