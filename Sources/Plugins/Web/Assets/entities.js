import { command, entities, make, show, spoken, when, wireSwitch } from "/common.js";

/** Words for on and off, by device class. @type {Record<string, [string, string]>} */
const WORDS = {
  opening: ["Open", "Closed"], door: ["Open", "Closed"], garage_door: ["Open", "Closed"], window: ["Open", "Closed"],
  presence: ["Heard", "Not heard"], motion: ["Motion", "Still"],
};

/** @type {(entity: import("./common.js").Entity) => boolean} */
const isOnBoard = ({ id, attributes }) => id.endsWith("_checked_in") && "since" in attributes;

/** The headings, in their order, each with what belongs under it. @type {Record<string, RegExp>} */
export const GROUPS = {
  "Who is in": /^board/, People: /^(person|zone)/, Lights: /^light/, Controls: /^(switch|input_boolean|number|button|timer)/,
  Sensors: /^(binary_sensor|sensor|event|sun)/, Automations: /^(automation|script)/, Other: /^/,
};

/** @type {(entity: import("./common.js").Entity) => string} */
export const groupOf = (entity) => Object.keys(GROUPS).find((name) => GROUPS[name].test(isOnBoard(entity) ? "board" : entity.id));

/** @type {(entity: import("./common.js").Entity) => string} */
function reading(entity) {
  const { id, state, attributes, unit } = entity;
  if (state === "unknown" && id.startsWith("event.")) return "Never";
  if (state === "unknown" || state === "unavailable") return spoken(state);
  if (isOnBoard(entity)) return (state === "on" ? "In" : "Out") + (attributes.since ? ` since ${when(attributes.since)}` : "");
  if (id.startsWith("event.")) return `${spoken(attributes.event_type ?? "")} ${when(state)}`;
  if (attributes.finishes_at) return `Until ${when(attributes.finishes_at)}`;
  if (unit || id.startsWith("sensor.")) return `${state} ${unit ?? ""}`.trim();
  return WORDS[entity.device_class]?.[state === "on" ? 0 : 1] ?? (state === "not_home" ? "Away" : spoken(state));
}

/** One line for an entity of any kind. @type {(id: string) => import("./common.js").View} */
export function entityView(id) {
  const first = entities.get(id);
  const domain = first.takes_commands ? id.split(".")[0] : "";
  const name = isOnBoard(first) ? spoken(first.attributes.person) : first.name;
  const value = make("span", { className: "value" });
  /** @type {(label: string, word: string) => HTMLElement} */
  const button = (label, word) => make("button", { ariaLabel: `${label} ${name}`, onclick: () => command(id, word) }, label);
  const [min, max] = first.range ?? ["", ""];
  const toggle = /^(light|switch|input_boolean|automation)$/.test(domain)
    ? make("input", { type: "checkbox", role: "switch", ariaLabel: name }) : null;
  const amount = domain === "number" || (domain === "light" && first.range)
    ? make("input", { type: toggle ? "range" : "number", min, max, ariaLabel: toggle ? `${name} brightness` : name }) : null;
  if (toggle) wireSwitch(toggle, id);
  if (amount) amount.onchange = () => command(id, amount.value);
  const buttons = { button: [["Press", "PRESS"]], script: [["Run", "ON"]], timer: [["Start", "START"], ["Cancel", "CANCEL"]] };
  const controls = [amount, toggle, ...(buttons[domain] ?? []).map(([label, word]) => button(label, word))].filter(Boolean);
  const element = make("li", { className: "row" }, make("span", {}, name), value, ...controls);

  function update() {
    const entity = entities.get(id);
    const isShownByControl = toggle ? /^(on|off)$/.test(entity.state) : /^(button|number)$/.test(domain);
    show(value, isShownByControl ? "" : reading(entity));
    value.classList.toggle("lit", /^(on|home|active)$/.test(entity.state));
    if (toggle) toggle.checked = entity.state === "on";
    if (amount && !amount.matches(toggle ? ":active" : ":focus")) amount.value = toggle ? entity.attributes.brightness ?? 100 : entity.state;
  }
  return { element, update };
}
