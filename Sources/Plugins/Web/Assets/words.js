// An entity in words, and as a picture.
import { spoken, when } from "/common.js";
import { domainOf, domains, entities } from "/house.js";

/** @typedef {import("./common.js").Entity} Entity */

/** For on and off, by device class. @type {Record<string, [string, string]>} */
const WORDS = {
  opening: ["Open", "Closed"], door: ["Open", "Closed"], garage_door: ["Open", "Closed"], window: ["Open", "Closed"],
  running: ["Running", "Off"], occupancy: ["Occupied", "Clear"], presence: ["Heard", "Not heard"], motion: ["Motion", "Still"],
  moisture: ["Wet", "Dry"], smoke: ["Smoke", "Clear"], gas: ["Gas", "Clear"], carbon_monoxide: ["Carbon monoxide", "Clear"],
  battery: ["Low", "Good"], problem: ["Problem", "Fine"], safety: ["Unsafe", "Safe"], tamper: ["Tampered with", "Fine"],
  connectivity: ["Connected", "Not connected"],
};

/** Strokes on a square of 24, by a pattern for the domain or the device class. @type {[RegExp, string][]} */
const ICONS = [
  [/^(camera|image)$/, "M3 8h4l2-3h6l2 3h4v11H3zm9 8a3 3 0 1 0 0-6 3 3 0 0 0 0 6z"],
  [/^light$/, "M9 18h6m-5 3h4M9 15a6 6 0 1 1 6 0v3H9z"],
  [/^(switch|input_boolean|group|outlet)$/, "M12 3v9m-5-6a8 8 0 1 0 10 0"],
  [/^(lock|alarm_control_panel)$/, "M5 11h14v10H5zm3 0V7a4 4 0 0 1 8 0v4m-4 4v2"],
  [/^(cover|window)$/, "M3 4h18M5 4v12h14V4M5 8h14M5 12h14m-7 4v4"],
  [/^(door|opening|garage_door)$/, "M6 21V3h12v18M3 21h18m-7-9h.01"],
  [/^(climate|water_heater|temperature)$/, "M10 14V5a2 2 0 0 1 4 0v9a4 4 0 1 1-4 0m2-4v7"],
  [/^(humidity|moisture|humidifier|valve)$/, "M12 3l5 7a6.5 6.5 0 1 1-10 0z"],
  [/^fan$/, "M3 8h11a3 3 0 1 0-3-3M3 12h15a3 3 0 1 1-3 3M3 16h6a2.5 2.5 0 1 1-2 3"],
  [/^battery$/, "M3 8h16v8H3zm18 3v2M6 11v2"],
  [/^(power|energy|voltage|current)$/, "M13 3 5 14h6l-1 7 8-11h-6z"],
  [/^(person|device_tracker|zone|motion|occupancy|presence)$/, "M12 11a4 4 0 1 1 .01 0M4 21a8 7 0 0 1 16 0"],
  [/^(scene|script|button|input_button|automation)$/, "M8 5v14l11-7z"],
  [/^weather$/, "M7 19a4 4 0 0 1-.5-8A6 6 0 0 1 18 10a4.5 4.5 0 0 1 0 9z"],
  [/^calendar$/, "M4 6h16v14H4zm0 5h16M8 3v5m8-5v5"],
  [/^(timer|schedule|input_datetime|event|timestamp)$/, "M12 3a9 9 0 1 0 .01 0M12 7v5l3 2"],
  [/^(smoke|gas|carbon_monoxide|problem|safety|siren)$/, "M12 4 2 20h20zm0 6v4m0 3h.01"],
  [/^(number|input_number|select|input_select|counter|text|input_text)$/, "M4 7h16M4 17h16M9 4v6m6 4v6"],
  [/^(sun|illuminance)$/, "M12 8a4 4 0 1 0 .01 0M12 2v2m0 16v2M2 12h2m16 0h2M5 5l1 1m12 12 1 1M5 19l1-1M18 6l1-1"],
];

/** @type {(tag: string, attributes?: Record<string, string|number>, ...children: (Node|string)[]) => SVGElement} */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @type {(path: string) => SVGElement} */
export const drawing = (path) => svg("svg", { viewBox: "0 0 24 24", class: "icon", "aria-hidden": "true" }, svg("path", { d: path }));

/** @type {(entity: Entity) => SVGElement} */
export function icon(entity) {
  const fitting = (/** @type {?string} */ word) => ICONS.find(([pattern]) => pattern.test(word ?? ""))?.[1];
  return drawing(fitting(entity.device_class) ?? fitting(domainOf(entity)) ?? "M3 12h4l3-7 4 14 3-7h4");
}

/** Whether it is someone's place on the check-in board. @type {(entity: Entity) => boolean} */
export const isOnBoard = ({ id, attributes, discovered }) => !discovered && id.endsWith("_checked_in") && "since" in attributes;

/** @type {(entity: Entity) => boolean} */
export function isLit(entity) {
  const rest = domains.get(domainOf(entity))?.rest ?? [];
  return rest.length > 0 && ![...rest, "unknown", "unavailable"].includes(entity.state);
}

/** The larger unit for a reading of 10,000 or more. @type {Record<string, string>} */
const THOUSANDS = { Wh: "kWh", W: "kW", mV: "V", mA: "A", Pa: "kPa", m: "km", mL: "L", B: "kB", kB: "MB" };

/** By their fewest and most decimals. Making one takes far longer than using it. @type {Map<string, Intl.NumberFormat>} */
const formats = new Map();

/** A reading with the decimals that its device suggests, or else with as many as anyone reads. @type {(state: string, unit: ?string, decimals?: ?number) => string} */
export function amount(state, unit, decimals) {
  let number = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/.test(state) ? Number(state) : NaN;
  // A bare number may be a code or a version.
  if (!isFinite(number) || (!unit && decimals == null && !/\.\d{5}/.test(state))) return `${state} ${unit ?? ""}`.trim();
  if (Math.abs(number) >= 1e4 && THOUSANDS[unit]) [number, unit, decimals] = [number / 1000, THOUSANDS[unit], null];
  const size = Math.abs(number);
  const usual = unit?.startsWith("°") ? 1 : size >= 1000 ? 0 : size >= 10 ? 1 : size >= 1 || !size ? 2 : Math.min(2 - Math.floor(Math.log10(size)), 10);
  const key = `${decimals ?? 0} ${decimals ?? usual}`;
  if (!formats.has(key)) formats.set(key, new Intl.NumberFormat([], { minimumFractionDigits: decimals ?? 0, maximumFractionDigits: decimals ?? usual }));
  return `${formats.get(key).format(Number(number.toFixed(decimals ?? usual)) + 0)} ${unit ?? ""}`.trim();
}

/** The domains that are what a device is for, the foremost first. */
const PURPOSES = ["light", "cover", "climate", "lock", "fan", "valve", "vacuum", "water_heater", "humidifier", "alarm_control_panel", "siren", "switch", "scene"];

/** Whether it only shuts out a garage's remotes or a child's fingers. It is then at rest while it is unlocked. @type {(entity: Entity) => boolean} */
export function isLockOut({ id, name, device_id }) {
  if (!id.startsWith("lock.")) return id.startsWith("switch.") && /child|lock.?out/i.test(name);
  if (/remote|child|lock.?out|key.?(pad )?lock/i.test(name)) return true;
  return !!device_id && [...entities.values()].some((other) => other.device_id === device_id && (other.device_class === "garage" || /obstruction/i.test(other.name)));
}

/** Lower for what is shown first. @type {(entity: Entity) => number} */
export function weight(entity) {
  const isReading = /^(binary_)?sensor\./.test(entity.id);
  return entity.category ? 50 : isLockOut(entity) ? 45 : PURPOSES.indexOf(domainOf(entity)) + 1 || (isReading ? (entity.device_class ? 20 : 30) : 40);
}

/** @type {(a: Entity, b: Entity) => number} */
export const mainFirst = (a, b) => weight(a) - weight(b) || a.name.length - b.name.length;

/** @type {Record<string, string>} */
const CONDITIONS = { "clear-night": "Clear", partlycloudy: "Partly cloudy", "lightning-rainy": "Thunderstorms", "snowy-rainy": "Sleet", pouring: "Heavy rain" };

/** @type {(condition: string) => string} */
export const conditionInWords = (condition) => CONDITIONS[condition] ?? spoken(condition);

/** One of the entity's states. @type {(entity: Entity, state: string) => string} */
export function stateInWords({ id, unit, precision, device_class }, state) {
  if (state === "unknown" || state === "unavailable") return spoken(state);
  if (/^\d{4}-\d\d-\d\dT/.test(state) && Date.parse(state)) return when(state);
  if (/^(text|input_text|select|input_select)\./.test(id)) return state;
  if (id.startsWith("weather.")) return conditionInWords(state);
  if (unit || id.startsWith("sensor.")) return amount(state, unit, precision);
  return (/^(on|off)$/.test(state) && WORDS[device_class]?.[state === "on" ? 0 : 1]) || (state === "not_home" ? "Away" : spoken(state));
}

/** @type {(entity: Entity) => string} */
export function reading(entity) {
  const { id, state, attributes } = entity;
  if (state === "unknown" && /^(event|scene|button|input_button)\./.test(id)) return id.startsWith("event.") ? "Never" : "";
  if (id.startsWith("camera.") && state === "idle") return "";
  if (isOnBoard(entity) && /^(on|off)$/.test(state)) return (state === "on" ? "In" : "Out") + (attributes.since ? ` since ${when(attributes.since)}` : "");
  if (id.startsWith("calendar.") && /^(on|off)$/.test(state)) {
    const start = attributes.start_time?.replace(" ", "T");
    const time = state === "on" ? "now" : attributes.all_day ? new Date(start).toLocaleDateString([], { weekday: "short", day: "numeric", month: "short" }) : start && when(start);
    return start ? `${attributes.message} · ${time}` : "Nothing ahead";
  }
  if (attributes.finishes_at) return `Until ${when(attributes.finishes_at)}`;
  const percent = isLit(entity) ? attributes.brightness ?? attributes.current_position ?? attributes.percentage : null;
  const parts = [
    stateInWords(entity, state), typeof percent === "number" && `${Math.round(percent)}%`, id.startsWith("event.") && attributes.event_type,
    /^(schedule|weather)\./.test(id) && state !== "unavailable" && typeof attributes.temperature === "number" && `${attributes.temperature}°`,
    typeof attributes.current_temperature === "number" && `${amount(String(attributes.current_temperature), "°").replace(" °", "°")} now`,
  ];
  return parts.filter(Boolean).join(" · ");
}
