// Inputs that command an entity. Each shows what the hub says, not what was tapped.
import { find, make, show, spoken } from "/common.js";
import { act, entities, follow, outcomes } from "/house.js";
import { drawing } from "/words.js";

/**
 * @typedef {import("./common.js").Entity} Entity
 * @typedef {{name: string, type: string, min?: number, max?: number, step?: number, options?: string[], required?: boolean, main?: boolean}} Field
 */

const ARROWS = { open: "m6 15 6-6 6 6", stop: "M7 7h10v10H7z", close: "m6 9 6 6 6-6" };

/** Where a field's present value is, if not in the attribute of its own name. @type {Record<string, string>} */
const SHOWN_IN = {
  brightness_pct: "brightness", position: "current_position", tilt_position: "current_tilt_position",
  value: "", option: "", hvac_mode: "", operation_mode: "",
};

/** @type {(entity: Entity, name: string) => any} */
const valueOf = (entity, name) => (SHOWN_IN[name] === "" ? entity.state : entity.attributes[SHOWN_IN[name] ?? name]);

/** Asks before what lets someone in, and takes a code if one may be needed. Null if the answer is no. @type {(entity: Entity, verb: string) => Promise<?object>} */
function askFirst(entity, verb) {
  const [dialog, code] = [find("#confirm"), find("#confirm input")];
  show(find("h2", dialog), `${verb} ${entity.name}?`);
  show(find(".primary", dialog), verb);
  [code.value, code.parentElement.hidden, dialog.returnValue] = ["", !takesCode(entity), ""];
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue ? { code: code.value || undefined } : null)));
}

/** @type {(entity: Entity) => boolean} */
const takesCode = ({ id, attributes }) => id.startsWith("alarm_control_panel.") || !!attributes.code_format;

/** @type {(id: string, action: string, verb: string, letsIn?: boolean) => HTMLButtonElement} */
export function actionButton(id, action, verb, letsIn = false) {
  const arrow = /_(cover|valve)$/.test(action) && ARROWS[action.split("_")[0]];
  const onclick = async () => {
    const data = letsIn || takesCode(entities.get(id)) ? await askFirst(entities.get(id), verb) : {};
    if (data) act(id, action, data);
  };
  return make("button", { className: arrow ? "square" : "", ariaLabel: `${verb} ${entities.get(id).name}`, onclick }, arrow ? drawing(arrow) : verb);
}

/** @type {(id: string) => HTMLInputElement} */
export function powerSwitch(id) {
  const input = make("input", { type: "checkbox", role: "switch", ariaLabel: entities.get(id).name });
  input.onclick = (/** @type {Event} */ event) => {
    event.preventDefault();
    act(id, entities.get(id).state === "on" ? "turn_off" : "turn_on");
  };
  return follow(id, input, ({ state }) => (input.checked = state === "on"));
}

/** @type {(field: Field, label: string) => HTMLInputElement} */
export function inputFor({ type, min, max, step, options }, label) {
  if (type === "choice") return make("select", { ariaLabel: label }, ...options.map((value) => make("option", { value }, /^[a-z_]+$/.test(value) ? spoken(value) : value)));
  if (type === "flag") return make("input", { type: "checkbox", role: "switch", ariaLabel: label });
  return make("input", { type, min: min ?? "", max: max ?? "", step: step ?? (type === "range" ? 1 : "any"), ariaLabel: label });
}

/** @type {(input: HTMLInputElement) => string|boolean} */
export const typedIn = (input) => (input.type === "checkbox" ? input.checked : input.value);

/**
 * An input that sends its field as soon as it is changed.
 * @type {(id: string, action: string, field: Field, label: string, own?: {read?: (entity: Entity) => any, data?: (value: any) => object}) => HTMLInputElement}
 */
export function fieldControl(id, action, field, label, { read = (entity) => valueOf(entity, field.name), data = (value) => ({ [field.name]: value }) } = {}) {
  const input = inputFor(field, label);
  let isBeingSet = false;
  input.oninput = () => (isBeingSet = true);
  input.onblur = () => (isBeingSet = false);
  input.onchange = () => {
    isBeingSet = false;
    act(id, action, data(typedIn(input)));
  };
  return follow(id, input, (entity) => {
    if (isBeingSet || outcomes.get(id)?.isWaiting) return;
    const value = read(entity);
    if (input instanceof HTMLInputElement && input.type === "password") input.placeholder = value === "(hidden)" ? "Set, and hidden" : "Not set";
    if (input.type === "checkbox") input.checked = value === true;
    else input.value = /^(unknown|unavailable|\(hidden\))$/.test(value) ? "" : value ?? (input.type === "range" ? input.min : "");
  });
}

/** A thermostat's target, between a minus and a plus. Several taps make one command. @type {(id: string, name: string, label: string) => HTMLElement} */
export function stepper(id, name, label) {
  const shown = make("output", { ariaLabel: label });
  let [wanted, timer] = [/** @type {?number} */ (null), 0];
  const step = (/** @type {number} */ sign) => () => {
    const { attributes } = entities.get(id);
    const next = (wanted ?? attributes[name] ?? attributes.current_temperature ?? attributes.min_temp) + sign * (attributes.target_temp_step ?? 1);
    wanted = Math.min(Math.max(Math.round(next * 100) / 100, attributes.min_temp), attributes.max_temp);
    show(shown, `${wanted}°`);
    clearTimeout(timer);
    timer = setTimeout(() => {
      const range = name === "temperature" ? {} : { target_temp_low: attributes.target_temp_low, target_temp_high: attributes.target_temp_high };
      act(id, "set_temperature", { ...range, [name]: wanted });
      wanted = null;
    }, 700);
  };
  const element = make("span", { className: "stepper" },
    make("button", { className: "square", ariaLabel: `Lower ${label}`, onclick: step(-1) }, "−"), shown,
    make("button", { className: "square", ariaLabel: `Raise ${label}`, onclick: step(1) }, "+"));
  return follow(id, element, ({ attributes }) => {
    if (wanted === null && !outcomes.get(id)?.isWaiting) show(shown, `${attributes[name] ?? "–"}°`);
  });
}
