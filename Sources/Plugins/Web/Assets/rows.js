// One line for an entity of any kind, with its main control.
import { make, show, spoken } from "/common.js";
import { actionButton, fieldControl, powerSwitch, stepper } from "/controls.js";
import { domainOf, domains, entities, follow, mayCommand, outcomes } from "/house.js";
import { icon, isLit, reading } from "/words.js";

/** @typedef {import("./common.js").Entity} Entity */

/** The buttons that belong on the line. Any other domain shows its first two actions that need no data. @type {Record<string, Record<string, string>>} */
const BUTTONS = {
  cover: { open_cover: "Open", stop_cover: "Stop", close_cover: "Close" }, valve: { open_valve: "Open", close_valve: "Close" },
  lock: { lock: "Lock", unlock: "Unlock" }, script: { turn_on: "Run" }, scene: { turn_on: "Use" }, timer: { start: "Start", cancel: "Cancel" },
  vacuum: { start: "Start", return_to_base: "Dock" }, counter: { decrement: "Less", increment: "More" },
  alarm_control_panel: {}, update: {}, climate: {}, water_heater: {}, input_datetime: {},
};

/** The controls, and the actions that they stand for. @type {(entity: Entity) => {controls: Element[], covers: string[]}} */
export function mainControl(entity) {
  const { id, name, actions, attributes, range } = entity;
  const domain = domainOf(entity);
  const { states, buttons } = domains.get(domain) ?? { states: [], buttons: [] };
  const one = (/** @type {Element} */ control, /** @type {string[]} */ ...covers) => ({ controls: [control], covers });
  if (!actions.length || !mayCommand(entity)) return { controls: [], covers: [] };
  if (actions.includes("set_temperature") && attributes.temperature != null) return one(stepper(id, "temperature", name));
  if (actions.includes("select_option")) return one(fieldControl(id, "select_option", { name: "option", type: "choice", options: attributes.options ?? [] }, name), ...actions);
  if (/^(input_)?(number|text)$/.test(domain)) {
    const type = entity.secret ? "password" : domain.endsWith("number") ? "number" : "text";
    return one(fieldControl(id, "set_value", { name: "value", type, min: range?.[0], max: range?.[1], step: attributes.step }, name), ...actions);
  }
  if (!BUTTONS[domain] && !entity.lets_in && actions.includes("turn_on") && (states.join() === "on,off" || domain === "group")) return one(powerSwitch(id), "turn_off");
  const verbs = BUTTONS[domain] ?? Object.fromEntries(buttons.filter((action) => actions.includes(action)).slice(0, 2).map((action) => [action, spoken(action)]));
  const covers = Object.keys(verbs).filter((action) => actions.includes(action));
  const controls = covers.map((action) => {
    const button = actionButton(id, action, verbs[action], entity.lets_in && !/^(close|stop|lock)/.test(action));
    return domain === "lock" ? follow(id, button, ({ state }) => (button.hidden = state === `${action}ed`)) : button;
  });
  return { controls, covers };
}

/** A picture that is fetched again every ten seconds, for as long as it is in sight. @type {(entity: Entity) => HTMLElement} */
function picture({ id, name }) {
  const [image, lack] = [make("img", { alt: `The picture of ${name}`, hidden: true }), make("small", { className: "muted" })];
  const frame = make("figure", { className: "picture" }, image, lack);
  const load = () => { if (!document.hidden) image.src = `/api/pictures/${id}?at=${Date.now()}`; };
  image.onload = image.onerror = (/** @type {Event} */ { type }) => {
    image.hidden = type === "error";
    show(lack, image.hidden ? "No picture now" : "");
  };
  let timer = 0;
  new IntersectionObserver((sightings) => {
    clearInterval(timer);
    if (!sightings.at(-1).isIntersecting) return;
    load();
    timer = setInterval(load, 10000);
  }).observe(frame);
  return frame;
}

/** @type {(id: string, options?: {name?: string, place?: string, remark?: (entity: Entity) => string, isPlain?: boolean}) => HTMLElement} */
export function entityRow(id, { name = entities.get(id).name, place = "", remark = reading, isPlain = false } = {}) {
  const entity = entities.get(id);
  const [value, outcome] = [make("small"), make("small", { className: "outcome", role: "status" })];
  const { controls, covers } = mainControl(entity);
  const label = make(isPlain ? "span" : "a", { className: "name" }, isPlain ? "" : name, value, outcome);
  if (!isPlain) label.href = `#${id}`;
  const dims = !isPlain && entity.traits.includes("brightness") && covers.includes("turn_off");
  const slider = dims ? fieldControl(id, "turn_on", { name: "brightness_pct", type: "range", min: 1, max: 100 }, `${entity.name} brightness`) : null;
  const element = make("li", { className: "entity" }, icon(entity), label, make("span", { className: "controls" }, ...controls), slider ?? "",
    /^(camera|image)\./.test(id) ? picture(entity) : "");
  const isShownByControl = /^(input_)?(number|text|select)\./.test(id) && controls.length > 0;
  return follow(id, element, (now) => {
    const isKnown = !/^(unknown|unavailable)$/.test(now.state);
    show(value, [isShownByControl && isKnown ? now.unit : remark(now), place].filter(Boolean).join(" · "));
    show(outcome, outcomes.get(id)?.text ?? "");
    element.ariaBusy = outcomes.get(id)?.isWaiting ? "true" : null;
    element.classList.toggle("lit", isLit(now));
    element.classList.toggle("away", now.state === "unavailable");
    if (slider) slider.hidden = now.state !== "on";
  });
}

/** A line among those of its device, without that device's name. @type {(entity: Entity) => HTMLElement} */
export const shortRow = ({ id, name, device }) => entityRow(id, { name: device && name.startsWith(`${device} `) ? spoken(name.slice(device.length + 1)) : name });
