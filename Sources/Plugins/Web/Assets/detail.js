// The sheet for one entity: all its controls, its history, and what the master can choose for it.
import { sourceView, traceView } from "/automations.js";
import { historyView } from "/chart.js";
import { call, find, make, show, spoken, tell } from "/common.js";
import { actionButton, fieldControl, inputFor, stepper, typedIn } from "/controls.js";
import { doorView } from "/doors.js";
import { drawFavourites } from "/home.js";
import { act, entities, follow, hasWholeHouse, isDoor, me } from "/house.js";
import { timeline } from "/journal.js";
import { outlookView } from "/outlook.js";
import { exitButtonOf } from "/people.js";
import { entityRow, mainControl } from "/rows.js";

/**
 * @typedef {import("./common.js").Entity} Entity
 * @typedef {{name: string, summary: string, lets_in: boolean, fields: import("./controls.js").Field[]}} Action
 */

/** Actions that only say again what another control does. */
const REDUNDANT = /^(toggle.*|(in|de)crease_speed|set_options|send_command|alarm_trigger|change|finish|snapshot)$/;
const LABELS = { brightness_pct: "Brightness", hvac_mode: "Mode", percentage: "Speed", trigger: "Run now", tilt_position: "Slats" };

/** @type {(name: string) => string} */
const labelOf = (name) => LABELS[name] ?? spoken(name.replace(/^alarm_/, "").replace("_cover_tilt", " slats"));

/** @type {(label: string, control: Element, className?: string) => HTMLElement} */
const labelled = (label, control, className = "") => make(control.matches("span") ? "div" : "label", { className: `row ${className}` }, label, control);

/** @type {(entity: Entity) => HTMLElement[]} */
function colourControls({ id, traits, attributes }) {
  const colour = () => entities.get(id).attributes.hs_color ?? [30, 100];
  const part = (/** @type {string} */ label, /** @type {number} */ index, /** @type {number} */ max) => labelled(label,
    fieldControl(id, "turn_on", { name: "hs_color", type: "range", min: 0, max }, label,
      { read: () => colour()[index], data: (value) => ({ hs_color: index ? [colour()[0], Number(value)] : [Number(value), Math.max(colour()[1], 60)] }) }),
    label.toLowerCase());
  const whites = { name: "color_temp_kelvin", type: "range", min: attributes.min_color_temp_kelvin, max: attributes.max_color_temp_kelvin };
  return [
    ...(traits.includes("color_temp") ? [labelled("Warmth", fieldControl(id, "turn_on", whites, "Warmth"), "warmth")] : []),
    ...(traits.some((trait) => /^(hs|xy|rgb.*)$/.test(trait)) ? [part("Colour", 0, 360), part("Saturation", 1, 100)] : []),
    ...(attributes.effect_list ? [labelled("Effect", fieldControl(id, "turn_on", { name: "effect", type: "choice", options: attributes.effect_list }, "Effect"))] : []),
  ];
}

/** The controls for one action, as its domain describes it. @type {(entity: Entity, action: Action) => HTMLElement[]} */
function controlsFor(entity, { name, fields, lets_in }) {
  const { id, attributes } = entity;
  if (name === "set_temperature") {
    const ends = [["target_temp_low", "Heat to"], ["target_temp_high", "Cool to"]].filter(([end]) => end in attributes);
    return (ends.length || attributes.temperature != null ? ends : [["temperature", "Target"]]).map(([end, label]) => labelled(label, stepper(id, end, label)));
  }
  if (name === "set_datetime") {
    const [field, type] = !attributes.has_date ? ["time", "time"] : attributes.has_time ? ["datetime", "datetime-local"] : ["date", "date"];
    return [labelled("Set to", fieldControl(id, name, { name: field, type }, "Set to", { read: ({ state }) => state }))];
  }
  const needed = fields.filter(({ required, main }) => required || main);
  if (needed.length === 1 && !lets_in) {
    const [field] = needed;
    const isSlider = field.type === "number" && field.max <= 100 && field.max - field.min >= 20;
    return [labelled(labelOf(field.name), fieldControl(id, name, isSlider ? { ...field, type: "range" } : field, labelOf(field.name)))];
  }
  if (!needed.length) return [actionButton(id, name, labelOf(name), lets_in)];
  const inputs = needed.map((field) => inputFor(field, labelOf(field.name)));
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    act(id, name, Object.fromEntries(needed.map((field, index) => [field.name, typedIn(inputs[index])]).filter(([, value]) => value !== "")));
  };
  return [make("form", { onsubmit }, ...inputs.map((input) => labelled(input.ariaLabel, input)), make("button", {}, labelOf(name)))];
}

/** @type {(entity: Entity, actions: Action[]) => HTMLElement[]} */
function allControls(entity, actions) {
  const { covers } = mainControl(entity);
  const isSwitched = covers.includes("turn_off") || actions.some(({ name }) => name === "set_hvac_mode");
  const wanted = actions.filter(({ name, fields }) => {
    if (name === "turn_on" && isSwitched) return fields.some(({ main }) => main);
    const isOnItsLine = covers.includes(name) && (covers.length === actions.length || !fields.some(({ main }) => main));
    return !isOnItsLine && !REDUNDANT.test(name) && !(isSwitched && name === "turn_off");
  });
  const controls = [...wanted.flatMap((action) => controlsFor(entity, action)), ...(actions.length && entity.id.startsWith("light.") ? colourControls(entity) : [])];
  const buttons = controls.filter((control) => control.matches("button"));
  return [...controls.filter((control) => !buttons.includes(control)), make("div", { className: "buttons" }, ...buttons)];
}

/** @type {(entity: Entity) => HTMLElement} */
function choicesView({ id, name, area, hidden }) {
  const element = find("#choices").content.firstElementChild.cloneNode(true);
  const fields = find("form", element).elements;
  [fields.title.value, fields.area.value, fields.hide.checked] = [name, area ?? "", hidden];
  find("datalist", element).append(...[...new Set([...entities.values()].map(({ area }) => area))].filter(Boolean).map((value) => make("option", { value })));
  find("form", element).onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    // Only what was changed becomes a choice, so that the rest still follows the configuration.
    const now = entities.get(id);
    const changes = [["name", fields.title.value, now.name], ["area", fields.area.value, now.area ?? ""], ["hidden", fields.hide.checked, now.hidden]];
    const reply = await call("POST", `choices/${id}`, Object.fromEntries(changes.filter(([, value, old]) => value !== old)));
    show(find("[role=status]", element), reply.message ?? "Saved.");
  };
  return element;
}

/** @type {(id: string) => Promise<void>} */
export async function openDetail(id) {
  const [dialog, entity, star] = [find("#detail"), entities.get(id), find("#star")];
  const [controls, events] = [make("div", { className: "fields" }), make("section")];
  const loadEvents = async (/** @type {string} */ since) => {
    if (!entity.lets_in) return;
    const { entries = [] } = await call("GET", `journal?door=${id}&type=${isDoor(entity) ? "door" : "entrance"}&since=${since === "24h" ? "yesterday" : since}&last=100`);
    const moves = entries.filter((/** @type {any} */ { action }) => action !== "warn");
    events.replaceChildren(make("h3", {}, isDoor(entity) ? "Who moved it" : "Who opened it"), moves.length ? make("ol", {}, ...timeline(moves)) : make("p", { className: "muted" }, "Nobody, in that time."));
  };
  star.ariaPressed = String(me.favourites.includes(id));
  star.onclick = async () => {
    me.favourites = tell(await call(me.favourites.includes(id) ? "DELETE" : "POST", `favourites/${id}`)).favourites ?? me.favourites;
    star.ariaPressed = String(me.favourites.includes(id));
    drawFavourites();
  };
  const hasHistory = me.routes.includes("history");
  const line = isDoor(entity) ? doorView(id, true) : make("ul", {}, entityRow(id, { isPlain: true }));
  const exit = Array.isArray(entity.attributes.travellers) && entities.has(exitButtonOf(id)) ? make("ul", {}, entityRow(exitButtonOf(id), { name: "Simulate exit" })) : "";
  const openDevice = async () => (await import("/devices.js")).openDevice(entity.device_id);
  const isDeviceShown = me.role === "master" && entity.discovered && entity.device_id;
  find(".content", dialog).replaceChildren(
    follow(id, line, ({ name, area, device }) => {
      show(find("h2", dialog), name);
      show(find("header small", dialog), [area, device !== name && device, id].filter(Boolean).join(" · "));
    }),
    /^(automation|script|scene|schedule)\./.test(id) && hasWholeHouse() ? sourceView(id) : "", controls, exit, outlookView(entity),
    /^(automation|script)\./.test(id) && hasWholeHouse() ? traceView(id) : hasHistory ? historyView(entity, loadEvents) : "",
    events, me.role === "master" ? choicesView(entity) : "",
    isDeviceShown ? make("button", { className: "quiet", onclick: openDevice }, `The whole device: ${entity.device}`) : "");
  if (!dialog.open) dialog.showModal();
  if (!hasHistory) loadEvents("24h");
  const described = await call("GET", `entities/${id}`);
  if (described.ok && !isDoor(entity)) controls.append(...allControls(entity, described.controls));
}
