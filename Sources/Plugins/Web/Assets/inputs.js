// The controls of the forms. Each takes a value, and tells of a new one. Undefined stands for no value.
import { find, make, show, spoken } from "./common.js";
import { byName, entities, longList } from "./house.js";
import { icon, reading } from "./words.js";

/**
 * @typedef {import("./common.js").Entity} Entity
 * @typedef {(value: any) => void} Setter
 * @typedef {[value: string, label: string]} Option
 */

const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/** @type {(value: any) => any[]} */
export const listOf = (value) => (value == null ? [] : Array.isArray(value) ? value : [value]);

/** A name that can be an id. @type {(text: string) => string} */
export const slug = (text) => text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").replace(/[^a-z0-9]+/g, "_").slice(0, 40).replace(/^_|_$/g, "");

/** @type {(length: number) => string} */
export const randomWord = (length) => Array.from(crypto.getRandomValues(new Uint8Array(length)), (byte) => "abcdefghijkmnpqrstuvwxyz23456789"[byte % 32]).join("");

/** A control under its label. Several controls together are a group. @type {(label: string, control: HTMLElement, hint?: string) => HTMLElement} */
export function labelled(label, control, hint = "") {
  const note = hint ? make("small", {}, hint) : "";
  if (control.matches("[type=checkbox]")) return make("label", { className: "row" }, make("span", {}, label, note), control);
  return control.matches("input, select, textarea") ? make("label", {}, label, control, note) : make("fieldset", {}, make("legend", {}, label), control, note);
}

/** @type {(value: any, set: Setter, properties?: Record<string, unknown>, tag?: string) => HTMLInputElement} */
export function textInput(value, set, properties = {}, tag = "input") {
  const input = make(tag, { autocomplete: "off", ...properties });
  input.value = value ?? "";
  // A number's or a time's control would show a template or an entity as empty.
  if (input.value !== String(value ?? "")) Object.assign(input, { type: "text", value });
  input.oninput = () => set(input.value === "" ? undefined : input.type === "number" ? Number(input.value) : input.value);
  return input;
}

/** @type {(value: any, set: Setter, required?: boolean) => HTMLInputElement} */
export const timeInput = (value, set, required = false) =>
  textInput(typeof value === "string" ? value.replace(/^(\d):/, "0$1:").replace(/^(\d\d:\d\d):00$/, "$1") : value, set, { type: "time", required });

/** @type {(value: any, set: Setter) => HTMLInputElement} */
export function flagInput(value, set) {
  const input = make("input", { type: "checkbox", role: "switch", checked: value === true });
  input.onchange = () => set(input.checked);
  return input;
}

/** A value that is none of the options stays on offer. @type {(value: any, options: Option[], set: Setter, empty?: string) => HTMLSelectElement} */
export function choiceInput(value, options, set, empty) {
  const isKnown = value == null || options.some(([own]) => own === String(value));
  const all = [...(empty === undefined && value != null ? [] : [["", empty ?? "Choose…"]]), ...options, ...(isKnown ? [] : [[String(value), String(value)]])];
  const select = make("select", { required: empty === undefined }, ...all.map(([own, label]) => make("option", { value: own }, label)));
  select.value = String(value ?? "");
  select.onchange = () => set(select.value || undefined);
  return select;
}

/** Buttons of which any number may be pressed. @type {(values: string[], options: Option[], set: Setter) => HTMLElement} */
export function manyInput(values, options, set) {
  const buttons = options.map(([value, label]) => make("button", { type: "button", value, ariaPressed: String(values.includes(value)) }, label));
  for (const button of buttons) {
    button.onclick = () => {
      button.ariaPressed = String(button.ariaPressed !== "true");
      const chosen = buttons.filter(({ ariaPressed }) => ariaPressed === "true").map(({ value }) => value);
      set(chosen.length ? chosen : undefined);
    };
  }
  return make("div", { className: "chips" }, ...buttons);
}

/** @type {(value: any, set: Setter) => HTMLElement} */
export function weekdayInput(value, set) {
  const element = manyInput(listOf(value), WEEKDAYS.map((day) => [day, spoken(day)]), set);
  element.classList.add("days");
  return element;
}

/** The seconds of a length of time as Home Assistant writes it, or NaN. @type {(value: any) => number} */
export function secondsIn(value) {
  if (typeof value === "object") return Object.entries(value).reduce((sum, [unit, count]) => sum + Number(count) * { days: 86400, hours: 3600, minutes: 60, seconds: 1, milliseconds: 0.001 }[unit], 0);
  const [, sign, hours, minutes, seconds] = String(value).match(/^([+-]?)(\d+):(\d+)(?::([\d.]+))?$/) ?? [];
  return hours ? Number(`${sign}1`) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds ?? 0)) : Number(value);
}

/** @type {(value: any, set: Setter, label: string, required?: boolean) => HTMLElement} */
export function durationInput(value, set, label, required = false) {
  const seconds = value == null ? undefined : secondsIn(value);
  if (Number.isNaN(seconds)) return textInput(typeof value === "object" ? JSON.stringify(value) : value, set, { disabled: typeof value === "object" });
  const sizes = { seconds: 1, minutes: 60, hours: 3600 };
  /** @type {keyof sizes} */
  let unit = !seconds ? "minutes" : seconds % 3600 === 0 ? "hours" : seconds % 60 === 0 ? "minutes" : "seconds";
  const tell = () => set(count.value === "" ? undefined : { [unit]: Number(count.value) });
  const count = textInput(seconds && seconds / sizes[unit], tell, { type: "number", min: 0, step: "any", required, ariaLabel: label });
  const units = choiceInput(unit, Object.keys(sizes).map((word) => [word, word]), (chosen) => {
    unit = chosen;
    tell();
  });
  units.ariaLabel = `${label}, unit`;
  return make("div", { className: "pair tight" }, count, units);
}

export const roomNames = () => [...new Set([...entities.values()].map(({ area }) => area))].filter(Boolean).sort();

/** Lets someone search for an entity. Null if they choose none. @type {(fits: (entity: Entity) => boolean) => Promise<?string>} */
function pickEntity(fits) {
  const dialog = find("#picker");
  const search = find("input", dialog);
  const all = [...entities.values()].filter((entity) => !entity.hidden && fits(entity));
  all.sort((a, b) => Number(!!a.category) - Number(!!b.category) || Number(!a.area) - Number(!b.area) || byName(a, b));
  const row = (/** @type {Entity} */ entity) => make("li", {}, make("button", { className: "entity", value: entity.id, onclick: () => dialog.close(entity.id) },
    icon(entity), make("span", { className: "name" }, entity.name, make("small", {}, [reading(entity), entity.area].filter(Boolean).join(" · ")))));
  search.oninput = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    const found = all.filter(({ id, name, area, device_class }) => words.every((/** @type {string} */ word) => `${name} ${id} ${area ?? ""} ${device_class ?? ""}`.toLowerCase().includes(word)));
    find("ul", dialog).replaceWith(found.length ? longList(found, row, 30) : make("ul", {}, make("li", { className: "muted" }, "Nothing fits.")));
  };
  search.value = dialog.returnValue = "";
  search.oninput();
  find("header button", dialog).onclick = () => dialog.close("");
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue || null)));
}

/**
 * With `many` the value is a list.
 * @type {(value: any, set: Setter, options: {label: string, fits: (entity: Entity, chosen: string[]) => boolean, many?: boolean, required?: boolean}) => HTMLElement}
 */
export function entityInput(value, set, { label, fits, many = false, required = false }) {
  let ids = listOf(value).map(String);
  const element = make("div", { className: "chips" });
  const add = make("button", { type: "button", className: "add" });
  const change = (/** @type {string[]} */ chosen) => {
    ids = chosen;
    draw();
    add.focus();
    set(ids.length === 0 ? undefined : many ? ids : ids[0]);
  };
  function draw() {
    show(add, ids.length === 0 ? "Choose…" : many ? "Add…" : "Change…");
    add.ariaLabel = `${label}: ${add.textContent}`;
    add.dataset.missing = required && ids.length === 0 ? label : "";
    element.replaceChildren(...ids.map((id) => {
      const name = entities.get(id)?.name ?? id;
      return make("button", { type: "button", className: "chosen", ariaLabel: `Take out ${name}`, onclick: () => change(ids.filter((other) => other !== id)) }, name);
    }), add);
  }
  add.onclick = async () => {
    const id = await pickEntity((entity) => !ids.includes(entity.id) && fits(entity, many ? ids : []));
    if (id) change(many ? [...ids, id] : [id]);
  };
  draw();
  return element;
}

/**
 * When a PIN or a login works. `read` gives that as the API takes it, or throws what is missing.
 * @type {() => {element: HTMLElement, read: () => {window?: string[], until?: string}, reset: () => void}}
 */
export function hoursInput() {
  /** @type {{days?: string[], from?: string, to?: string}[]} */
  let windows = [];
  const until = make("input", { type: "date", name: "until" });
  const rows = make("div", { className: "fields" });
  const add = make("button", { type: "button", className: "quiet" });
  function draw() {
    rows.replaceChildren(...windows.map((window) => make("div", { className: "part" },
      labelled("Days", weekdayInput(window.days, (days) => (window.days = days))),
      make("div", { className: "pair tight" }, labelled("From", timeInput(window.from, (time) => (window.from = time), true)), labelled("Until", timeInput(window.to, (time) => (window.to = time), true))),
      make("button", { type: "button", className: "quiet", onclick: () => replace(windows.filter((other) => other !== window)) }, "Remove these hours"))));
    show(add, windows.length ? "Add more hours" : "Only at certain hours…");
  }
  const replace = (/** @type {typeof windows} */ all) => {
    windows = all;
    draw();
    (find(".part:last-child .days button", rows) ?? add).focus();
  };
  add.onclick = () => replace([...windows, { from: "08:00", to: "12:00" }]);
  draw();
  return {
    element: make("div", { className: "fields" }, rows, add, labelled("Last day (optional)", until)),
    reset: () => void ((windows = []), draw()),
    read() {
      if (windows.some(({ days }) => !days)) throw new Error("Choose the days for these hours.");
      const window = windows.map(({ days, from, to }) => `${days.join()} ${from}-${to === "00:00" ? "24:00" : to}`);
      return { window: window.length ? window : undefined, until: until.value || undefined };
    },
  };
}

/** A window as people say it. @type {(window: string) => string} */
export const spokenWindow = (window) => window.replace(/[a-z]+/g, spoken).replaceAll(",", ", ").replaceAll("-", "–");
