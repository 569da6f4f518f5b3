// Edits one automation, script, scene or schedule: in its form, or as YAML. The hub reads, checks and writes the YAML.
import { call, find, make, show, tell } from "./common.js";
import { randomWord, slug } from "./inputs.js";
import { rehearse } from "./rehearsal.js";
import { ask, closeSheet, offerToTakeLogin, openSheet, slowButton, usersOf } from "./sheet.js";

/**
 * @typedef {import("./common.js").Reply} Reply
 * @typedef {{key: string, name: string, revision?: ?string, text?: ?string, json?: string}} Edit
 * @typedef {{element: HTMLElement, showWords?: (words: Record<string, any>) => void, companions?: (name: string, isRemoved: boolean) => Edit[],
 *   afterSaving?: (reply: Reply) => unknown}} Form
 * @typedef {(value: Record<string, any>, changed: () => void, name: ?string) => Promise<?Form>} FormMaker
 * @typedef {{key: string, value: Record<string, any>, text?: string, name?: ?string, revision?: ?string, entity?: string}} Draft
 */

/** A check starts a whole hub, which takes a while in a large house on a Raspberry Pi. */
const PATIENCE = 60;
/** @type {Record<string, string>} */
const NOUNS = { automations: "automation", script: "script", scene: "scene", schedule: "schedule" };
/** @type {Record<string, () => Promise<{makeForm: FormMaker}>>} */
const FORMS = {
  automations: () => import("./automation-form.js"), script: () => import("./automation-form.js"),
  scene: () => import("./scene-form.js"), schedule: () => import("./schedule-form.js"),
};

/** @type {(edits: Edit[]) => Promise<Reply>} */
export const save = (edits) => call("POST", "edits", { edits }, PATIENCE);

/** @type {(key: string, name: string) => Promise<string|undefined>} */
export const revisionOf = async (key, name) => (await call("GET", `made/${key}`)).files?.find((/** @type {{name: string}} */ file) => file.name === name)?.revision;

/** @type {(reply: Reply) => string} */
export const reasonOf = (reply) => (reply.faults?.length ? reply.faults.map((/** @type {{text: string}} */ { text }) => text).join(" ") : reply.message);

/** @type {(id: number) => Promise<void>} */
export async function undo(id) {
  const { added = [] } = (await call("GET", "edits")).edits?.find((/** @type {{id: number}} */ known) => known.id === id) ?? {};
  for (const file of added) if (file.startsWith("people/")) await offerToTakeLogin(file.split("/")[1]);
  const reply = await call("DELETE", `edits/${id}`, undefined, PATIENCE);
  const isNeeded = added.length > 0 && reply.faults?.length > 0;
  tell({ ...reply, message: reply.ok ? "Undone." : isNeeded ? "It cannot be undone while something else needs it." : reasonOf(reply) });
}

/** Says that a save is done, with what `hubd check` has to say of it, and offers to undo it. @type {(reply: Reply, deed: string) => void} */
export function tellOfSave(reply, deed) {
  const notes = reply.notes.slice(0, 1).map((/** @type {{text: string}} */ { text }) => `Note: ${text}`);
  tell({ ok: true, message: [deed, reply.waiting && "The hub starts afresh for it, which takes a moment.", ...notes].filter(Boolean).join(" ") },
    slowButton("Undo", () => undo(reply.id), "quiet"));
}

/** A text area with its lines numbered. `mark` shows which have a fault. */
function yamlInput() {
  const area = make("textarea", { ariaLabel: "YAML", spellcheck: false, autocapitalize: "none", wrap: "off" });
  const numbers = make("div", { ariaHidden: "true" });
  const mark = (/** @type {number[]} */ faulty) => {
    area.rows = Math.max(area.value.split("\n").length + 1, 8);
    numbers.replaceChildren(...area.value.split("\n").map((/** @type {string} */ _, /** @type {number} */ index) =>
      make("div", { className: faulty.includes(index + 1) ? "faulty" : "" }, String(index + 1))));
  };
  const goTo = (/** @type {number} */ line) => {
    const lines = area.value.split("\n");
    const end = lines.slice(0, line).join("\n").length;
    area.focus();
    area.setSelectionRange(end - (lines[line - 1]?.trimStart().length ?? 0), end);
  };
  return { element: make("div", { className: "yaml" }, numbers, area), area, mark, goTo };
}

class Editor {
  /** @param {Draft} draft */
  constructor(draft) {
    this.draft = draft;
    /** @type {?Form} */
    this.form = null;
    this.isYAML = false;
    this.isChanged = false;
    /** Counts the changes, so that the answer about an older draft is passed over. */
    this.version = 0;
    this.timer = 0;
    this.suffix = randomWord(4);
    this.yaml = yamlInput();
    this.yaml.area.oninput = () => this.changed();
    this.sentence = make("p", { className: "sentence", role: "status" });
    this.body = make("form", { className: "fields", onsubmit: (/** @type {Event} */ event) => event.preventDefault() });
    this.findings = make("ul", { className: "findings", ariaLive: "polite" });
    this.rehearsal = make("section", { className: "fields" });
    this.tabs = [slowButton("Form", () => this.showForm()), slowButton("YAML", () => this.showYAML())];
  }

  async open() {
    const { key, name, text } = this.draft;
    const buttons = [
      key === "automations" ? slowButton("Try it on last week", () => this.tryOut()) : "", slowButton("Save", () => this.save(), "primary"),
    ];
    // A form would drop the comments, and cannot show where a secret has been.
    if (!/(^|\s)#|!secret/.test(text?.replace(/'[^'\n]*'|"[^"\n]*"/g, "") ?? "")) await this.showForm();
    if (!this.form) await this.showYAML();
    openSheet(`${name ? "Change the" : "A new"} ${NOUNS[key]}`, [
      make("div", { className: "spans" }, ...this.tabs), this.sentence, this.body, this.findings, this.rehearsal,
      name ? slowButton(`Remove this ${NOUNS[key]}`, () => this.remove(), "quiet danger") : "", make("div", { className: "buttons footer" }, ...buttons),
    ], () => this.isChanged);
  }

  /** A schedule's name is its id. The others have an id of their own, so that they can be renamed. */
  get name() {
    const { key, name, value } = this.draft;
    const stem = slug(String(value.alias ?? value.name ?? ""));
    return name ?? (stem && ["schedule", "script"].includes(key) ? stem : `${stem || NOUNS[key]}_${this.suffix}`);
  }

  get text() {
    const { key, value } = this.draft;
    return this.isYAML ? this.yaml.area.value : JSON.stringify(["automations", "scene"].includes(key) ? { id: this.name, ...value } : value);
  }

  /** @returns {Edit[]} */
  get edits() {
    const { key, revision } = this.draft;
    const own = this.isYAML || (!this.isChanged && this.draft.name) ? { text: this.isYAML ? this.text : this.draft.text } : { json: this.text };
    return [{ key, name: this.name, revision, ...own }, ...this.form?.companions?.(this.name, false) ?? []];
  }

  async showForm() {
    if (this.isYAML) {
      const read = await call("POST", `drafts/${this.draft.key}`, { text: this.text });
      if (!read.ok) return this.showFindings(read);
      if (/(^|\s)#/.test(this.text) && !await ask("The form does not keep comments. Go on?", "Go on")) return;
      this.draft.value = Object(JSON.parse(read.json));
      this.draft.text = this.text;
    }
    const form = await (await FORMS[this.draft.key]()).makeForm(this.draft.value, () => this.changed(), this.draft.name);
    if (!form) return this.showFindings({ ok: false, message: "The form cannot show this one, so it stays YAML." });
    this.form = form;
    this.show(false);
  }

  async showYAML() {
    if (this.isYAML) return;
    this.yaml.area.value = this.draft.text ?? (await call("POST", `drafts/${this.draft.key}`, { text: this.text })).text ?? this.text;
    this.yaml.mark([]);
    this.show(true);
  }

  /** @param {boolean} isYAML */
  show(isYAML) {
    this.isYAML = isYAML;
    this.tabs.forEach((tab, index) => (tab.ariaPressed = String(isYAML === (index === 1))));
    this.body.replaceChildren(isYAML ? this.yaml.element : this.form.element);
    this.findings.replaceChildren();
    this.read();
  }

  changed() {
    this.isChanged = true;
    this.version += 1;
    this.draft.text = undefined;
    this.rehearsal.replaceChildren();
    if (this.isYAML) this.yaml.mark([]);
    else this.findings.replaceChildren();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.read(), this.isYAML ? 700 : 200);
  }

  /** Has the hub put the draft into words and, in YAML, check it. */
  async read() {
    const version = this.version;
    const read = await call("POST", `drafts/${this.draft.key}`, { text: this.text });
    if (version !== this.version) return;
    show(this.sentence, read.words?.sentence ?? "");
    if (!this.isYAML) return this.form.showWords?.(read.words ?? {});
    if (read.ok) this.draft.value = Object(JSON.parse(read.json));
    const checked = read.ok ? await call("POST", "checks", { edits: this.edits }, PATIENCE) : read;
    if (version === this.version && this.isYAML && checked.error !== "busy") this.showFindings(checked);
  }

  /** @param {Reply} reply @param {...HTMLElement} ways The buttons that lead on from here. */
  showFindings(reply, ...ways) {
    /** @type {{text: string, line: ?number, key: ?string, isFault: boolean}[]} */
    const all = [...(reply.faults ?? []).map((/** @type {object} */ fault) => ({ ...fault, isFault: true })), ...reply.notes ?? []];
    if (!reply.ok && !reply.faults?.length) all.unshift({ text: reply.message, line: null, key: null, isFault: true });
    const lineOf = (/** @type {typeof all[0]} */ { line, key }) => (this.isYAML && ["", this.draft.key].includes(key) ? line : null);
    this.yaml.mark(all.filter(({ isFault }) => isFault).map(lineOf));
    this.findings.replaceChildren(...all.map((finding) => {
      const line = lineOf(finding);
      const link = line ? make("button", { type: "button", className: "quiet", onclick: () => this.yaml.goTo(line) }, `Line ${line}`) : "";
      return make("li", { className: finding.isFault ? "notice" : "note" }, link, finding.text);
    }), ways.length ? make("li", { className: "buttons" }, ...ways) : "");
  }

  isComplete() {
    const missing = find("[data-missing]:not([data-missing=''])", this.body);
    if (!missing) return this.body.reportValidity();
    this.showFindings({ ok: false, message: `Something is still missing: ${missing.dataset.missing}.` });
    missing.focus();
    return false;
  }

  /** @param {Reply} reply */
  refused(reply) {
    const isOwnConflict = reply.error === "conflict" && this.draft.name && reply.key === this.draft.key;
    const overwrite = () => {
      this.draft.revision = reply.revision;
      return this.save();
    };
    const ways = [reply.revision ? slowButton("Open theirs", () => openSource(this.draft.entity, this.draft)) : null, slowButton("Save mine all the same", overwrite)];
    this.showFindings(reply, ...(isOwnConflict ? ways.filter(Boolean) : []));
    this.findings.scrollIntoView({ block: "center" });
  }

  async tryOut() {
    if (!this.isComplete()) return;
    const reply = await rehearse(this.text, this.rehearsal);
    if (!reply.ok) this.refused(reply);
  }

  async save() {
    if (!this.isComplete()) return;
    const reply = await save(this.edits);
    if (!reply.ok) return this.refused(reply);
    await this.form?.afterSaving?.(reply);
    this.finish(reply, "Saved.");
  }

  async remove() {
    const { key, name, revision } = this.draft;
    if (!await ask(`Remove this ${NOUNS[key]}?${await usersOf([this.draft.entity], `${name}_heating`)}`, "Remove")) return;
    const reply = await save([...this.form?.companions?.(name, true) ?? [], { key, name, revision, text: null }]);
    if (!reply.ok) return this.showFindings({ ...reply, faults: reply.faults?.length ? [{ text: "Something else needs it:" }, ...reply.faults] : [] });
    this.finish(reply, "Removed.");
  }

  /** @param {Reply} reply @param {string} deed */
  finish(reply, deed) {
    clearTimeout(this.timer);
    closeSheet();
    find("#detail").close();
    tellOfSave(reply, deed);
  }
}

/** @type {(draft: Draft) => Promise<void>} */
export const edit = (draft) => new Editor(draft).open();

/**
 * Opens what has declared an entity. What a person has written is only shown, and can be copied.
 * @type {(entity: string, made?: {key: string, name?: ?string}) => Promise<void>}
 */
export async function openSource(entity, made) {
  // The entity's id follows its name, which someone else may have changed.
  const sources = (made && (await call("GET", "sources")).sources) ?? [];
  const id = sources.find((/** @type {Draft} */ { key, name }) => key === made.key && name === made.name)?.entity ?? entity;
  const source = await call("GET", `sources/${id}`);
  if (!source.ok) return void tell(source);
  const { key, name, revision, text, location } = source;
  const value = JSON.parse(source.json) ?? {};
  if (name) return edit({ key, name, revision, text, value, entity: id });
  const copy = () => {
    const title = ["scene", "schedule"].includes(key) ? "name" : "alias";
    const own = { ...value, [title]: `${value[title] ?? id.split(".")[1]} (copy)` };
    delete own.id;
    delete own.default_entity_id;
    const retitled = `${title}: ${JSON.stringify(own[title])}\n${text.replace(new RegExp(`^(id|default_entity_id|${title}): .*\n`, "gm"), "")}`;
    return edit({ key, value: own, text: text.includes("!secret") ? retitled : undefined });
  };
  openSheet(`The ${NOUNS[key]}, as it is written`, [
    make("p", { className: "muted" }, `It is at ${location}, and the page changes no file that a person has written.${key === "automations" ? " If you copy it, switch this one off." : ""}`),
    make("pre", { className: "source", tabIndex: 0 }, text), make("div", { className: "buttons footer" }, slowButton("Make a copy to change", copy, "primary")),
  ]);
}
