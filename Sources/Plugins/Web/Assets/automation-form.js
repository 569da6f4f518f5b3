// The form for an automation or a script. It changes only what it shows, and keeps the rest as it is.
import { blueprintFields } from "./blueprints.js";
import { call, make } from "./common.js";
import { choiceInput, labelled, listOf, textInput } from "./inputs.js";
import { partList, setAt } from "./parts.js";

/** @type {import("./inputs.js").Option[]} */
const MODES = [["restart", "Start again from the top"], ["queued", "Run again afterwards"], ["parallel", "Run both at once"]];

/** Gives a key its present name, in its place among the others. @type {(holder: any, old: string, key: string) => void} */
function respell(holder, old, key) {
  if (typeof holder !== "object" || !holder || !(old in holder) || key in holder) return;
  for (const [name, value] of Object.entries(holder)) {
    delete holder[name];
    holder[name === old ? key : name] = value;
  }
}

/** @type {(value: Record<string, any>, forms: import("./parts.js").Forms, changed: () => void) => {views: HTMLElement[], showWords: (words: Record<string, any>) => void}} */
function ownParts(value, forms, changed) {
  /** @type {[import("./parts.js").Family, string, string][]} */
  const sections = "sequence" in value ? [["actions", "sequence", "Steps"]] : [["triggers", "triggers", "When"], ["conditions", "conditions", "Only if"], ["actions", "actions", "Then"]];
  const lists = sections.map(([family, key]) => {
    respell(value, key.slice(0, -1), key);
    value[key] = listOf(value[key]);
    for (const part of value[key]) respell(part, family === "triggers" ? "platform" : "service", family.slice(0, -1));
    return partList(value[key], family, forms, changed, { triggers: "a trigger", conditions: "", actions: "a step" }[family]);
  });
  const mode = choiceInput(value.mode === "single" ? undefined : value.mode, MODES, (chosen) => (setAt(value, "mode", chosen), changed()), "Do nothing more");
  return {
    views: [...sections.map(([family, , title], index) => make("section", { className: `fields ${family}` }, make("h3", {}, title), lists[index].element)),
      labelled("If it is set off while it still runs", mode)],
    showWords: (words) => sections.forEach(([family], index) => lists[index].showWords(words[family])),
  };
}

/** @type {import("./editor.js").FormMaker} */
export async function makeForm(value, changed) {
  const forms = /** @type {any} */ (await call("GET", "forms"));
  if (!forms.ok) return null;
  const name = labelled("Name", textInput(value.alias, (alias) => (setAt(value, "alias", alias), changed()), { required: true, maxLength: 100, name: "alias" }));
  if (value.use_blueprint) {
    const fields = await blueprintFields(value.use_blueprint, forms, changed);
    return fields && { element: make("div", { className: "fields" }, name, ...fields) };
  }
  const { views, showWords } = ownParts(value, forms, changed);
  return { element: make("div", { className: "fields" }, name, ...views), showWords };
}
