import { act, domains, entities, make, show, spoken, when, wireSwitch } from "/common.js";

/** Words for on and off, by device class. @type {Record<string, [string, string]>} */
const WORDS = {
  opening: ["Open", "Closed"], door: ["Open", "Closed"], garage_door: ["Open", "Closed"], window: ["Open", "Closed"],
  running: ["Running", "Off"], occupancy: ["Occupied", "Clear"], presence: ["Heard", "Not heard"], motion: ["Motion", "Still"],
};

/** Where a button for each of the domain's actions would be too much. @type {Record<string, Record<string, string>>} */
const BUTTONS = {
  script: { turn_on: "Run" }, timer: { start: "Start", cancel: "Cancel" },
  cover: { open_cover: "Open", stop_cover: "Stop", close_cover: "Close" }, valve: { open_valve: "Open", close_valve: "Close" },
  climate: { turn_on: "On", turn_off: "Off" }, select: { select_next: "Next" }, input_select: { select_next: "Next" }, scene: { turn_on: "Use" }, update: {},
  alarm_control_panel: { alarm_arm_away: "Arm", alarm_disarm: "Disarm" }, vacuum: { start: "Start", return_to_base: "Dock" },
};

/** @type {(entity: import("./common.js").Entity) => boolean} */
const isOnBoard = ({ id, attributes, discovered }) => !discovered && id.endsWith("_checked_in") && "since" in attributes;

/** The headings, in their order, each with what belongs under it. @type {Record<string, RegExp>} */
export const GROUPS = {
  "Who is in": /^board/, People: /^(person|zone|device_tracker)/, Lights: /^light/, Controls: /^(switch|input_|counter|group|schedule|number|button|timer|select|text|scene|siren|valve|vacuum)/,
  "Blinds, locks and alarms": /^(cover|lock|alarm)/, Climate: /^(climate|fan|humidifier|water_heater)/,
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
  const domain = id.split(".")[0];
  const { states, buttons } = domains.get(domain) ?? { states: [], buttons: [] };
  const name = isOnBoard(first) ? spoken(first.attributes.person) : first.name;
  const value = make("span", { className: "value" });
  const [min, max] = first.range ?? ["", ""];
  const isSwitch = states.join() === "on,off" && first.actions.includes("turn_on") && !(domain in BUTTONS);
  const toggle = isSwitch ? make("input", { type: "checkbox", role: "switch", ariaLabel: name }) : null;
  const amount = (domain === "number" && first.takes_commands) || (domain === "light" && first.range)
    ? make("input", { type: toggle ? "range" : "number", min, max, ariaLabel: toggle ? `${name} brightness` : name }) : null;
  if (toggle) wireSwitch(toggle, id);
  if (amount) amount.onchange = () => toggle ? act(id, "turn_on", { brightness_pct: amount.value }) : act(id, "set_value", { value: amount.value });
  const labels = BUTTONS[domain] ?? Object.fromEntries(isSwitch ? [] : buttons.map((action) => [action, spoken(action.replace(`_${domain}`, ""))]));
  const pressable = first.actions.filter((action) => action in labels).map((action) =>
    make("button", { ariaLabel: `${labels[action]} ${name}`, onclick: () => act(id, action) }, labels[action]));
  const element = make("li", { className: "row" }, make("span", {}, name), value, ...[amount, toggle, ...pressable].filter(Boolean));

  function update() {
    const entity = entities.get(id);
    const isShownByControl = toggle ? /^(on|off)$/.test(entity.state) : first.takes_commands && /^(button|number)$/.test(domain);
    show(value, isShownByControl ? "" : reading(entity));
    value.classList.toggle("lit", /^(on|home|active)$/.test(entity.state));
    if (toggle) toggle.checked = entity.state === "on";
    if (amount && !amount.matches(toggle ? ":active" : ":focus")) amount.value = toggle ? entity.attributes.brightness ?? 100 : entity.state;
  }
  return { element, update };
}
