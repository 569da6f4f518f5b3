// A list of triggers, conditions or steps. The hub says which kinds there are, and which fields each has.
import { call, find, make, show, spoken } from "./common.js";
import { domainOf, domains, entities } from "./house.js";
import { choiceInput, durationInput, entityInput, flagInput, labelled, listOf, secondsIn, textInput, timeInput, weekdayInput } from "./inputs.js";
import { stateInWords } from "./words.js";

/**
 * @typedef {Record<string, any>} Part
 * @typedef {"triggers"|"conditions"|"actions"} Family
 * @typedef {{name: string, label?: string, type: string, required?: boolean, main?: boolean, options?: string[], min?: number, max?: number}} Field
 * @typedef {{kind: string, title: string, fields: Field[]}} Kind
 * @typedef {{triggers: Kind[], conditions: Kind[], steps: Kind[], actions: {name: string, summary: string, fields: Field[]}[]}} Forms
 * @typedef {{changed: () => void, redraw: () => void}} Listener
 * @typedef {import("./inputs.js").Option} Option
 */

const ADD = { triggers: "Add a trigger…", conditions: "Add a condition…", actions: "Add a step…" };
/** The words for options and fields whose own names say little. @type {Record<string, string>} */
const WORDS = {
  "/5": "5 minutes", "/10": "10 minutes", "/15": "15 minutes", "/30": "30 minutes", 0: "Hour", enter: "Comes", leave: "Leaves", shutdown: "Stop",
  brightness_pct: "Brightness in %", color_temp_kelvin: "Warmth in kelvin", transition: "Fade in seconds", hvac_mode: "Mode",
};
/** What a new part starts with. @type {Record<string, Part>} */
const STARTS = {
  "triggers sun": { event: "sunset" }, "triggers zone": { zone: "zone.home", event: "enter" }, "triggers homeassistant": { event: "start" },
  "conditions time": { after: "22:00", before: "06:00" }, "conditions sun": { after: "sunset", before: "sunrise" },
  "conditions zone": { zone: "zone.home" }, "actions delay": { delay: { minutes: 5 } },
};

/** @type {(word: string) => string} */
const wordFor = (word) => WORDS[word] ?? (/^[a-z_]+$/.test(word) ? spoken(word) : word);

/** @type {(part: Part, path: string) => any} */
const valueAt = (part, path) => path.split(".").reduce((holder, key) => holder?.[key], part);

/** @type {(part: Part, path: string, value: any) => void} */
export function setAt(part, path, value) {
  const [key, inner] = path.split(".");
  if (inner) setAt((part[key] ??= {}), inner, value);
  else part[key] = value;
  if (part[key] === undefined || (inner && !Object.keys(part[key]).length)) delete part[key];
}

/** A list of one is written as its item. @type {(items: any) => any} */
const shortened = (items) => (Array.isArray(items) && items.length === 1 ? items[0] : items);

/** A control whose options come from the hub. @type {(load: () => Promise<HTMLElement>) => HTMLElement} */
function later(load) {
  const place = make("div", { className: "fields" }, make("small", {}, "One moment…"));
  place.dataset.missing = "an answer from the hub";
  load().then((control) => place.replaceWith(control));
  return place;
}

/** @type {(part: Part) => Option[]} */
function statesOf(part) {
  const entity = entities.get(listOf(part.entity_id)[0]);
  if (!entity || part.attribute) return [];
  const places = [...entities.values()].filter(({ id }) => id.startsWith("zone.") && id !== "zone.home").map(({ name }) => name);
  const own = /^(person|device_tracker)\./.test(entity.id) ? ["home", "not_home", ...places] : entity.attributes.options ?? domains.get(domainOf(entity))?.states ?? [];
  return own.map((/** @type {string} */ state) => [state, stateInWords(entity, state)]);
}

/** @type {(part: Part, label: string, listener: Listener) => Promise<HTMLElement>} */
async function pressInput(part, label, { changed }) {
  const { devices = [] } = await call("GET", "devices");
  /** @type {Option[]} */
  const options = devices.flatMap((/** @type {any} */ { id, name, presses }) =>
    presses.map((/** @type {any} */ { type, subtype }) => [JSON.stringify([id, type, subtype]), `${name}: ${subtype.replaceAll("_", " ")}`]));
  const input = choiceInput(part.device_id && JSON.stringify([part.device_id, part.type, String(part.subtype)]), options.sort((a, b) => a[1].localeCompare(b[1])), (chosen) => {
    [part.device_id, part.type, part.subtype] = JSON.parse(chosen ?? "[]");
    part.domain = "mqtt";
    changed();
  });
  return labelled(label, input, "Zigbee2MQTT lists a button only once it has been pressed.");
}

/** @type {(part: Part, field: Field, listener: Listener) => HTMLElement} */
function fieldView(part, { name, type, required, options = [], min, max, label = wordFor(name.replace("data.", "")) }, listener) {
  const value = valueAt(part, name);
  const set = (/** @type {any} */ chosen) => {
    setAt(part, name, chosen);
    listener.changed();
  };
  const choose = (/** @type {Option[]} */ all, /** @type {string} */ empty) => choiceInput(shortened(value), all, set, required ? undefined : empty);
  if (type === "press") return later(() => pressInput(part, label, listener));
  if (type === "event_type") {
    return later(async () => {
      const types = (part.target?.entity_id && (await call("GET", `entities/${shortened(part.target.entity_id)}`)).event_types) ?? [];
      return labelled(label, choose(types.map((/** @type {string} */ word) => [word, wordFor(word)]), ""));
    });
  }
  if (type === "entities" || type === "entity") {
    const setEntities = (/** @type {any} */ ids) => {
      set(shortened(ids));
      const [first] = statesOf(part);
      if (!value && first && part.trigger === "state") part.to ??= first[0];
      listener.redraw();
    };
    return labelled(label, entityInput(value, setEntities, { label, required, many: type === "entities", fits: (entity) => !options.length || options.includes(domainOf(entity)) }));
  }
  if (type === "weekdays") return labelled(label, weekdayInput(value, set), "With none chosen, it is every day.");
  if (type === "duration") return labelled(required ? label : `${label} (optional)`, durationInput(value, set, label, required));
  if (typeof shortened(value) === "object" && value !== null) return labelled(label, textInput(JSON.stringify(value), set, { disabled: true }), "Change this in YAML.");
  switch (type) {
    case "state": return labelled(label, statesOf(part).length ? choose(statesOf(part), "Anything else") : textInput(shortened(value), set, { required }));
    case "choice": return labelled(label, choose(options.map((word) => [word, wordFor(word)]), "Not set"));
    case "flag": return labelled(label, flagInput(value, set));
    case "time": return labelled(label, timeInput(shortened(value), set, required));
    case "number": return labelled(label, textInput(value, set, { type: "number", step: "any", min: min ?? "", max: max ?? "", required }));
    case "template": return labelled(label, textInput(value, set, { required, rows: 3, spellcheck: false }, "textarea"));
    case "offset": return labelled(label, textInput(value && secondsIn(value) / 60, (minutes) => set(minutes && { minutes }), { type: "number" }), "Use a minus for earlier.");
    default: return labelled(label, textInput(value, set, { required }));
  }
}

/** An action's fields, with the rarer ones folded. @type {(step: Part, fields: Field[], listener: Listener) => (HTMLElement|string)[]} */
function dataViews(step, fields, listener) {
  const views = (/** @type {Field[]} */ some) => some.map((field) => fieldView(step, { ...field, name: `data.${field.name}` }, listener));
  const shown = fields.filter(({ name, required, main }) => required || main || name in (step.data ?? {}));
  const rest = fields.filter((field) => !shown.includes(field));
  return [...views(shown), rest.length ? make("details", {}, make("summary", {}, "More"), make("div", { className: "fields" }, ...views(rest))) : ""];
}

/** @type {(step: Part, listener: Listener) => HTMLElement[]} */
function entityActionView(step, listener) {
  const ids = listOf(step.target?.entity_id);
  const setTargets = (/** @type {string[]|undefined} */ chosen) => {
    setAt(step, "target.entity_id", shortened(chosen));
    if (!chosen) Object.assign(step, { action: "", data: undefined });
    listener.changed();
    listener.redraw();
  };
  const fits = (/** @type {import("./common.js").Entity} */ entity, /** @type {string[]} */ [first]) => entity.actions.length > 0 && (!first || first.startsWith(`${domainOf(entity)}.`));
  const targets = labelled("What", entityInput(ids, setTargets, { label: "What", fits, many: true, required: true }));
  if (!ids.length) return [targets];
  return [targets, later(async () => {
    const domain = String(ids[0]).split(".")[0];
    /** @type {{name: string, fields: Field[]}[]} */
    const controls = (await call("GET", `entities/${ids[0]}`)).controls ?? [];
    const setAction = (/** @type {string} */ action) => {
      Object.assign(step, { action, data: undefined });
      listener.changed();
      listener.redraw();
    };
    // A door gets no action unasked, since the first is the one that opens it.
    if (!step.action && controls.length && !entities.get(ids[0])?.lets_in) {
      step.action = `${domain}.${(controls.find(({ name }) => name === "turn_on") ?? controls[0]).name}`;
      listener.changed();
    }
    const fields = controls.find(({ name }) => step.action === `${domain}.${name}`)?.fields ?? [];
    const options = controls.map(({ name }) => /** @type {Option} */ ([`${domain}.${name}`, spoken(name.replace(`_${domain}`, ""))]));
    return make("div", { className: "fields" }, labelled("Do", choiceInput(step.action || undefined, options, setAction)), ...dataViews(step, fields, listener));
  })];
}

/** @type {(step: Part, forms: Forms, listener: Listener) => (HTMLElement|string)[]} */
function offeredActionView(step, { actions }, listener) {
  const isNotice = step.action.startsWith("notify.");
  const family = actions.filter(({ name }) => name.startsWith("notify.") === isNotice && (name !== "notify.notify" || name === step.action));
  const input = choiceInput(step.action, family.map(({ name }) => [name, isNotice ? spoken(name.slice(7)) : name]), (action) => {
    Object.assign(step, { action, data: isNotice ? step.data : undefined });
    listener.changed();
    listener.redraw();
  });
  const { summary, fields } = actions.find(({ name }) => name === step.action);
  return [labelled(isNotice ? "To" : "Action", input, isNotice ? "" : summary), ...dataViews(step, fields, listener)];
}

/** The title and the controls of a part, or null if only YAML can show it. @type {(part: Part, family: Family, forms: Forms, listener: Listener) => ?[string, (HTMLElement|string)[]]} */
function controlsOf(part, family, forms, listener) {
  if (typeof part !== "object" || part === null) return null;
  const kind = family === "actions" ? forms.steps.find(({ kind }) => kind in part) : forms[family].find(({ kind }) => kind === (part.trigger ?? part.condition));
  if (kind) return kind.kind === "device" && part.entity_id ? null : [kind.title, kind.fields.map((field) => fieldView(part, field, listener))];
  if (typeof part.action !== "string" || typeof part.data === "string" || part.data_template || part.entity_id || part.data?.entity_id) return null;
  if (forms.actions.some(({ name }) => name === part.action)) return [part.action.startsWith("notify.") ? "Send a notification" : "Another action", offeredActionView(part, forms, listener)];
  const isPlain = part.action === "" || (Object.keys(part.target ?? {}).join() === "entity_id" && !JSON.stringify([part.action, part.target]).includes("{{"));
  return isPlain ? ["Switch or set something", entityActionView(part, listener)] : null;
}

/** @type {(family: Family, forms: Forms) => [title: string, start: Part][]} */
function newParts(family, forms) {
  const key = { triggers: "trigger", conditions: "condition", actions: "" }[family];
  const own = forms[family === "actions" ? "steps" : family].map(({ kind, title }) => /** @type {[string, Part]} */ ([title, { ...(key && { [key]: kind }), ...STARTS[`${family} ${kind}`] }]));
  if (family !== "actions") return own;
  const first = (/** @type {boolean} */ isNotice) => forms.actions.find(({ name }) => name.startsWith("notify.") === isNotice && name !== "notify.notify")?.name;
  /** @type {[string, Part][]} */
  const calls = [["Switch or set something", { action: "" }], ["Send a notification", { action: first(true) }], ["Another action", { action: first(false) }]];
  const offered = calls.filter(([, { action }]) => action !== undefined);
  return [...offered.slice(0, -1), ...own, ...offered.slice(-1)];
}

/**
 * The list changes `parts` in place. `showWords` takes the hub's words for each part. `needed` names what an empty list lacks, if it may not be empty.
 * @type {(parts: Part[], family: Family, forms: Forms, changed: () => void, needed: string) => {element: HTMLElement, showWords: (words?: string[]) => void}}
 */
export function partList(parts, family, forms, changed, needed) {
  const list = make("ol", { className: "fields" });
  const starts = newParts(family, forms);
  function draw() {
    list.replaceChildren(...parts.map((part, index) => card(part, index)));
    add.dataset.missing = parts.length ? "" : needed;
  }
  const rearrange = (/** @type {() => unknown} */ change) => {
    change();
    draw();
    changed();
    add.focus();
  };

  /** @type {(part: Part, index: number) => HTMLElement} */
  function card(part, index) {
    const element = make("li", { className: "part" });
    const tool = (/** @type {string} */ label, /** @type {string} */ sign, /** @type {() => unknown} */ change) =>
      make("button", { type: "button", className: "square", ariaLabel: label, onclick: () => rearrange(change) }, sign);
    function redraw() {
      const hadFocus = element.contains(document.activeElement);
      const [title, controls] = controlsOf(part, family, forms, { changed, redraw }) ?? ["Written in YAML", [make("p", { className: "words" })]];
      element.replaceChildren(make("div", { className: "row" }, make("h4", { tabIndex: -1 }, title),
        family === "actions" && index > 0 ? tool(`Move up: ${title}`, "↑", () => parts.splice(index - 1, 0, ...parts.splice(index, 1))) : "",
        tool(`Remove: ${title}`, "✕", () => parts.splice(index, 1))), ...controls);
      if (hadFocus) (find(".add", element) ?? find("h4", element)).focus();
    }
    redraw();
    return element;
  }

  // A select would add a part at each arrow key, so the kinds are buttons in a fold.
  const add = make("summary", {}, ADD[family]);
  const menu = make("details", { className: "menu" }, add, make("div", { className: "chips" }, ...starts.map(([title, start]) => make("button", {
    type: "button",
    onclick() {
      menu.open = false;
      rearrange(() => parts.push(structuredClone(start)));
      find("h4", list.lastElementChild).focus();
    },
  }, title))));
  draw();
  return {
    element: make("div", { className: "fields" }, list, menu),
    showWords: (words = []) => words.forEach((text, index) => list.children[index]?.querySelectorAll(".words").forEach((/** @type {Element} */ place) => show(place, spoken(text)))),
  };
}
