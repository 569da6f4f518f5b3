// Choosing a blueprint, adding one, and the form for its inputs.
import { call, make, show, spoken } from "./common.js";
import { edit, reasonOf, save, tellOfSave } from "./editor.js";
import { domainOf, entities } from "./house.js";
import { choiceInput, durationInput, entityInput, flagInput, labelled, listOf, manyInput, roomNames, slug, textInput, timeInput } from "./inputs.js";
import { partList } from "./parts.js";
import { ask, choice, closeSheet, openSheet, slowButton } from "./sheet.js";

/**
 * @typedef {import("./common.js").Entity} Entity
 * @typedef {import("./parts.js").Forms} Forms
 * @typedef {import("./inputs.js").Option} Option
 * @typedef {{name?: string, description?: string, default?: any, selector?: Record<string, any>, input?: Record<string, ?Input>, collapsed?: boolean}} Input
 * @typedef {{path: string, name: ?string, revision: ?string, head: ?Input}} Blueprint
 */

/** The blueprints that come with the hub. One is copied into the house when it is first used, so that an upgrade changes no automation. */
const STARTERS = ["motion_light", "left_open", "lights_at_dusk"];

/** The start of a description, which is often a page of Markdown. @type {(text: unknown) => string} */
function brief(text) {
  const plain = String(text ?? "").replace(/<[^>]*>|!\[[^\]]*\]\([^)]*\)|[#*`]/g, "").replace(/\[([^\]]*)\]\([^)]*\)/g, "$1").replace(/\s+/g, " ").trim();
  return plain.length > 220 ? `${plain.slice(0, 219)}…` : plain;
}

/** @type {() => Promise<Blueprint[]>} */
const loadBlueprints = async () => ((await call("GET", "blueprints")).blueprints ?? []).map((/** @type {any} */ row) => ({ ...row, head: JSON.parse(row.json) }));

/** Whether an entity passes any of a selector's filters. @type {(filters: any) => (entity: Entity) => boolean} */
const passing = (filters) => (entity) => !listOf(filters).length || listOf(filters).some((filter) =>
  [[filter?.domain, domainOf(entity)], [filter?.device_class, entity.device_class]].every(([wanted, own]) => !wanted || listOf(wanted).includes(own)));

/** @type {(options: Option[], many: boolean, value: any, set: (value: any) => void, required: boolean) => HTMLElement} */
const among = (options, many, value, set, required) =>
  (many ? manyInput(listOf(value).map(String), options, (chosen) => set(chosen ?? [])) : choiceInput(value === "" || value?.length === 0 ? undefined : value, options, set, required ? undefined : "Not set"));

/** A value of any shape, which the hub's own reader of YAML makes sense of. @type {(value: any, set: (value: any) => void, required: boolean) => HTMLElement} */
function yamlValueInput(value, set, required) {
  const area = textInput(value === undefined ? "" : JSON.stringify(value), async (text) => {
    area.setCustomValidity("The hub is still reading this.");
    const read = await call("POST", "drafts/blueprints", { text: `value:\n${(text ?? "").replace(/^/gm, "  ")}` });
    if (area.value !== (text ?? "")) return;
    area.setCustomValidity(read.ok ? "" : reasonOf(read));
    if (read.ok) set(JSON.parse(read.json).value ?? undefined);
  }, { required, rows: 2, placeholder: "YAML", spellcheck: false }, "textarea");
  return area;
}

/** @type {(input: Input, label: string, value: any, set: (value: any) => void, forms: Forms) => HTMLElement} */
function controlFor(input, label, value, set, forms) {
  const [kind, given] = Object.entries(input.selector ?? {})[0] ?? ["text", null];
  const options = given ?? {};
  const required = !("default" in input);
  const many = options.multiple === true;
  switch (kind) {
    case "entity": {
      const isListed = (/** @type {Entity} */ { id }) => (options.include_entities?.includes(id) ?? true) && !options.exclude_entities?.includes(id);
      const fits = (/** @type {Entity} */ entity) => isListed(entity) && passing(options.filter ?? options)(entity);
      return entityInput(value || undefined, (ids) => set(ids ?? (required ? undefined : [])), { label, required, many, fits });
    }
    case "target": return entityInput(value?.entity_id, (ids) => set({ ...value, entity_id: ids }), { label, required, many: true, fits: passing(options.entity) });
    case "area": return among(roomNames().map((room) => [room, room]), many, value, set, required);
    case "device": {
      // A blueprint makes a notifier's name of the name of a phone.
      if (listOf(options.filter ?? options).some(({ integration }) => integration === "mobile_app")) {
        const phones = forms.actions.filter(({ name }) => name.startsWith("notify.mobile_app_")).map(({ name }) => name.slice(18));
        return among(phones.map((phone) => [phone, spoken(phone)]), many, value, set, required);
      }
      const devices = new Map([...entities.values()].filter((entity) => entity.device_id && passing(options.entity)(entity)).map(({ device_id, device }) => [device_id, device]));
      return among([...devices], many, value, set, required);
    }
    case "select": if (options.custom_value) return many ? yamlValueInput(value, set, required) : textInput(value, set, { required });
      return among(listOf(options.options).map((option) => [String(option?.value ?? option), String(option?.label ?? option)]), many, value, set, required);
    case "number": case "color_temp": return textInput(value, set, { type: "number", min: options.min ?? "", max: options.max ?? "", step: "any", required });
    case "boolean": case "constant": {
      if (required && value === undefined) set(false);
      return kind === "boolean" ? flagInput(value, set) : flagInput(value === options.value, (isOn) => set(isOn ? options.value : undefined));
    }
    case "time": return timeInput(value, set, required);
    case "date": return textInput(value, set, { type: "date", required });
    case "duration": return durationInput(value, set, label, required);
    case "color_rgb": {
      if (required && value === undefined) set([255, 255, 255]);
      const hex = `#${(Array.isArray(value) ? value : [255, 255, 255]).map((part) => Number(part).toString(16).padStart(2, "0")).join("")}`;
      return textInput(hex, (colour) => set([1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16))), { type: "color" });
    }
    case "action": case "condition": case "trigger": {
      const parts = structuredClone(listOf(value));
      return partList(parts, `${kind}s`, forms, () => set(parts), required ? label : "").element;
    }
    case "text": case "template": case "icon": if (!many && (typeof value !== "object" || value === null)) return textInput(value, (text) => set(text ?? ""), { required }, options.multiline ? "textarea" : "input");
  }
  return yamlValueInput(value, set, required);
}

/** The controls for a blueprint's inputs, or null if the blueprint is not there. @type {(use: Record<string, any>, forms: Forms, changed: () => void) => Promise<?HTMLElement[]>} */
export async function blueprintFields(use, forms, changed) {
  const head = (await loadBlueprints()).find(({ path }) => path === use.path)?.head;
  if (!head) return null;
  use.input ??= {};
  /** @type {(inputs: ?Record<string, ?Input>) => HTMLElement[]} */
  const views = (inputs) => Object.entries(inputs ?? {}).map(([key, input]) => {
    const title = brief(input?.name) || spoken(key);
    if (input?.input) {
      const isNeeded = Object.values(input.input).some((inner) => !("default" in (inner ?? {})));
      return make("details", { className: "part", open: isNeeded || !input.collapsed }, make("summary", {}, title), make("div", { className: "fields" }, ...views(input.input)));
    }
    const unit = input?.selector?.number?.unit_of_measurement;
    const set = (/** @type {any} */ value) => {
      use.input[key] = value;
      changed();
    };
    return labelled(unit ? `${title} (${unit})` : title, controlFor(input ?? {}, title, use.input[key] ?? input?.default, set, forms), brief(input?.description));
  });
  return [make("p", { className: "muted" }, brief(head.description)), ...views(head.input)];
}

/** @type {(path: string, head: Input) => Promise<void>} */
const startFrom = (path, head) => edit({ key: "automations", value: { alias: brief(head.name), use_blueprint: { path, input: {} } } });

/** @type {(text: string, status: HTMLElement, name?: string) => Promise<void>} */
async function addAndUse(text, status, name) {
  const title = text.match(/^ +name: *(.+)/m)?.[1] ?? "";
  if (!/^blueprint:/m.test(text) || !/^ +domain: *['"]?automation/m.test(text)) return show(status, "That is no blueprint for an automation. It has the lines “blueprint:” and “domain: automation”.");
  name ??= slug(title) || "blueprint";
  const reply = await save([{ key: "blueprints", name, text }]);
  if (!reply.ok) return show(status, reasonOf(reply));
  const { path, head } = (await loadBlueprints()).find((blueprint) => blueprint.name === name) ?? {};
  if (head) return startFrom(path, head);
  await save([{ key: "blueprints", name, revision: reply.revisions[0], text: null }]);
  show(status, "The hub cannot read that. Copy the whole file, with its indentation.");
}

/** @type {(blueprint: Blueprint, status: HTMLElement) => HTMLElement} */
function blueprintRow({ path, name, revision, head }, status) {
  const remove = async () => {
    if (!await ask("Remove this blueprint?", "Remove")) return;
    const reply = await save([{ key: "blueprints", name, revision, text: null }]);
    if (!reply.ok) return show(status, reply.faults?.length ? "An automation still uses it." : reply.message);
    closeSheet();
    tellOfSave(reply, "Removed.");
  };
  const use = head ? choice(brief(head.name) || path, brief(head.description), () => startFrom(path, head)) : make("p", { className: "muted" }, `${path} is no blueprint that the hub can read.`);
  return make("div", { className: "row" }, use, name && !STARTERS.includes(name) ? slowButton("Remove", remove, "quiet") : "");
}

export async function chooseBlueprint() {
  const known = await loadBlueprints();
  const status = make("p", { className: "error", role: "alert" });
  const starters = await Promise.all(STARTERS.filter((name) => !known.some((blueprint) => blueprint.name === name)).map(async (name) => {
    const text = await (await fetch(`/${name}.yaml`)).text();
    return choice(text.match(/^ {2}name: (.+)/m)[1], text.match(/^ {2}description: (.+)/m)[1], () => addAndUse(text, status, name));
  }));
  const pasted = make("textarea", { rows: 6, spellcheck: false });
  openSheet("Choose a blueprint", [...known.map((blueprint) => blueprintRow(blueprint, status)), ...starters, status,
    make("details", {}, make("summary", {}, "Add one from elsewhere…"), make("div", { className: "fields" },
      labelled("The blueprint's YAML", pasted, "A blueprint can do all that an automation can, so take one only from someone you trust."),
      slowButton("Add it", () => addAndUse(pasted.value, status))))]);
}
