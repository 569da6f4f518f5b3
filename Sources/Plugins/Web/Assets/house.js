// What the page knows of the house, and how it keeps what is drawn up to date.
import { call, find, make, show, tell } from "/common.js";

/** @typedef {import("./common.js").Entity} Entity */

/** @type {Map<string, Entity>} */
export const entities = new Map();

/** By their names. `buttons` are the actions that need no data. @type {Map<string, import("./common.js").Domain>} */
export const domains = new Map();

/** Who is logged in, and which optional routes the hub has. */
export const me = {
  cards: { order: /** @type {string[]} */ ([]), hidden: /** @type {string[]} */ ([]) },
  name: "", role: "", look: false, token: false, rooms: /** @type {string[]} */ ([]), doors: /** @type {string[]} */ ([]),
  favourites: /** @type {string[]} */ ([]), routes: /** @type {string[]} */ ([]),
};

/** @type {(entity: Entity) => string} */
export const domainOf = ({ id }) => id.slice(0, id.indexOf("."));

/** Whether it is a door under `garage:`, and not some other cover. @type {(entity: Entity) => boolean} */
export const isDoor = ({ id, attributes, discovered }) => id.startsWith("cover.") && !discovered && "travel" in attributes;

export const hasWholeHouse = () => !me.rooms.length && !me.doors.length;

/** The hub decides. This only keeps the page from offering what it would refuse. @type {(entity: Entity) => boolean} */
export const mayCommand = ({ id, lets_in }) => !me.look && (hasWholeHouse() || !lets_in || me.doors.includes(id));

export const byName = (/** @type {{name: string}} */ a, /** @type {{name: string}} */ b) => collator.compare(a.name, b.name);
const collator = new Intl.Collator([], { numeric: true });

/** @type {Map<string, Set<{element: Element, update: (entity: Entity) => void}>>} */
const views = new Map();

/**
 * Calls `update` now, and after each change of the entity for as long as the element is in the page.
 * @type {<E extends Element>(id: string, element: E, update: (entity: Entity) => void) => E}
 */
export function follow(id, element, update) {
  views.set(id, (views.get(id) ?? new Set()).add({ element, update }));
  if (entities.has(id)) update(entities.get(id));
  return element;
}

/** @type {(id: string) => void} */
export function redraw(id) {
  for (const view of views.get(id) ?? []) {
    if (!view.element.isConnected) views.get(id).delete(view);
    else if (entities.has(id)) view.update(entities.get(id));
  }
}

export function forgetUndrawn() {
  for (const set of views.values()) for (const view of set) if (!view.element.isConnected) set.delete(view);
}

/** What became of the last command to an entity. @type {Map<string, {isWaiting: boolean, text: string, timer: number}>} */
export const outcomes = new Map();

/** @type {(id: string, text: string, seconds: number, then?: () => void) => void} */
function setOutcome(id, text, seconds, then) {
  clearTimeout(outcomes.get(id)?.timer);
  if (text) outcomes.set(id, { isWaiting: !!then, text, timer: setTimeout(then ?? (() => setOutcome(id, "", 0)), seconds * 1000) });
  else outcomes.delete(id);
  redraw(id);
}

/** The entity has changed, which is the answer that a command waits for. @type {(id: string) => void} */
export const endWaiting = (id) => void (outcomes.get(id)?.isWaiting && setOutcome(id, "", 0));

/** @type {(id: string, action: string, data?: object) => Promise<import("./common.js").Reply>} */
export async function act(id, action, data) {
  setOutcome(id, "Waiting…", 10, () => setOutcome(id, "It was sent, but nothing has changed.", 6));
  const reply = await call("POST", `services/${id.split(".")[0]}/${action}`, { ...data, entity_id: id });
  // These leave no change to wait for.
  if (reply.message || /^(press|trigger|stop|locate)/.test(action) || id.startsWith("script.")) setOutcome(id, reply.message ?? "", 12);
  return reply;
}

/** For a control that has no line of its own for the answer. @type {(id: string, command: string) => Promise<import("./common.js").Reply>} */
export const command = async (id, command) => tell(await call("POST", `entities/${id}`, { command }));

/** @type {(title: string, ...content: (Node|string)[]) => HTMLElement} */
export const card = (title, ...content) => make("section", { className: "card" }, make("h2", {}, title), ...content);

/** A list that draws so many items at first, and the rest when asked. @type {<T>(items: T[], draw: (item: T) => Element, first?: number) => HTMLElement} */
export function longList(items, draw, first = 40) {
  const list = make("ul", {}, ...items.slice(0, first).map(draw));
  const more = make("button", { className: "quiet" }, `Show more (${items.length - first})`);
  more.onclick = () => {
    const next = items.slice(first, (first += 100)).map(draw);
    more.parentElement.before(...next);
    find("a, button", next[0])?.focus();
    if (first < items.length) show(more, `Show more (${items.length - first})`);
    else more.parentElement.remove();
  };
  if (items.length > first) list.append(make("li", { className: "more" }, more));
  return list;
}
