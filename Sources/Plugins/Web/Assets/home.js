// The home page: doors, what needs attention, who is in, favourites and rooms. And the search.
import { find, make, show, spoken } from "/common.js";
import { doorView, partsOfDoor } from "/doors.js";
import { byName, domainOf, entities, hasWholeHouse, isDoor, longList, me } from "/house.js";
import { arrivalView, exitButtonOf } from "/people.js";
import { entityRow } from "/rows.js";
import { isOnBoard, reading } from "/words.js";

/** @typedef {import("./common.js").Entity} Entity */

const NO_ROOM = "Not in a room";
/** A house with no more entities than this starts with its rooms unfolded. */
const SMALL_HOUSE = 80;
const ORDER = ["light", "cover", "climate", "lock", "fan", "switch", "scene"];

/** Which rooms have been folded or unfolded in this browser. @type {Record<string, boolean>} */
const unfolded = JSON.parse(localStorage.getItem("rooms") ?? "{}");
/** @type {{members: Entity[], summary: HTMLElement}[]} */
let rooms = [];
/** @type {Entity[]} */
let watched = [];
let shownWorries = "";

/** @type {<T>(items: T[], key: (item: T) => string) => Map<string, T[]>} */
function grouped(items, key) {
  const groups = new Map();
  for (const item of items) groups.get(key(item))?.push(item) ?? groups.set(key(item), [item]);
  return groups;
}

/** @type {(title: string, ...content: (Node|string)[]) => HTMLElement} */
const card = (title, ...content) => make("section", { className: "card" }, make("h2", {}, title), ...content);

/** From 1 for the most urgent, or 0 if all is well. @type {(entity: Entity) => number} */
function urgency({ id, state, device_class, lets_in, category, discovered, unit }) {
  if (state === "unavailable") return category ? 0 : 4;
  if (id.startsWith("binary_sensor.")) {
    if (state !== "on") return 0;
    if (/^(moisture|smoke|gas|carbon_monoxide|safety)$/.test(device_class)) return 1;
    // A garage's own contacts are of the class "opening", and its card speaks for them.
    if (/^(door|window|garage_door)$/.test(device_class) || (device_class === "opening" && discovered)) return 2;
    return /^(battery|problem|tamper)$/.test(device_class) ? 3 : 0;
  }
  if (device_class === "battery") return unit === "%" && parseFloat(state) <= 15 ? 3 : 0;
  return !lets_in ? 0 : /^(triggered|jammed)$/.test(state) ? 1 : /^(open|unlocked)$/.test(state) ? 2 : 0;
}

/** Those parts that depend on many entities. Call it now and then, and not at each change. */
export function summarise() {
  const worries = watched.map((entity) => ({ entity, rank: urgency(entity) })).filter(({ rank }) => rank).sort((a, b) => a.rank - b.rank);
  // A device that is offline is one worry, however many entities it has.
  const distinct = [...grouped(worries, ({ entity, rank }) => (rank === 4 && entity.device) || entity.id).values()].map(([first]) => first);
  const key = distinct.map(({ entity, rank }) => entity.id + rank).join();
  if (key !== shownWorries) {
    const row = (/** @type {{entity: Entity, rank: number}} */ { entity, rank }) => {
      const remark = (/** @type {Entity} */ now) => (rank === 4 ? "Offline" : reading(now));
      const element = entityRow(entity.id, { name: (rank === 4 && entity.device) || entity.name, place: entity.area ?? "", remark });
      element.classList.add(rank === 1 ? "urgent" : "worry");
      return element;
    };
    find("#attention").replaceChildren(...(distinct.length ? [card("Needs attention", longList(distinct, row, 4))] : []));
  }
  shownWorries = key;
  for (const { members, summary } of rooms) {
    const lit = members.filter(({ id, state }) => state === "on" && id.startsWith("light.")).length;
    const warmth = members.find(({ device_class, category, state }) => device_class === "temperature" && !category && !isNaN(parseFloat(state)));
    show(summary, [lit && `${lit} ${lit === 1 ? "light" : "lights"} on`, warmth && reading(warmth)].filter(Boolean).join(" · "));
  }
}

/** Draws its content when it is first unfolded. @type {(summary: HTMLElement, draw: () => Node, isOpen?: boolean) => HTMLDetailsElement} */
function fold(summary, draw, isOpen = false) {
  const element = make("details", { open: isOpen }, summary, ...(isOpen ? [draw()] : []));
  if (!isOpen) element.addEventListener("toggle", () => element.append(draw()), { once: true });
  return element;
}

/** @type {(entity: Entity) => number} */
const weight = (entity) => (entity.category ? 40 : ORDER.indexOf(domainOf(entity)) + 1 || (entity.takes_commands ? 20 : 30));

/** @type {(members: Entity[]) => HTMLElement} */
function deviceView(members) {
  const { device, category, id } = members[0];
  if (!device && !category) return entityRow(id);
  const [main, folded] = [members.filter(({ category }) => !category), members.filter(({ category }) => category)];
  const shortRow = (/** @type {Entity} */ { id, name }) =>
    entityRow(id, { name: device && name.startsWith(`${device} `) ? spoken(name.slice(device.length + 1)) : name });
  const summary = make("summary", { ariaLabel: `Settings and diagnostics${device ? ` of ${device}` : ""}` }, "Settings and diagnostics");
  return make("li", { className: "device" }, main.length !== 1 && device ? make("h3", {}, device) : "",
    longList(main, main.length === 1 ? ({ id }) => entityRow(id) : shortRow, 12), folded.length ? fold(summary, () => longList(folded, shortRow)) : "");
}

/** @type {(name: string, members: Entity[], isOpen: boolean) => HTMLElement} */
function roomView(name, members, isOpen) {
  const summary = make("small");
  rooms.push({ members, summary });
  const draw = () => {
    members.sort((a, b) => weight(a) - weight(b) || byName(a, b));
    return longList([...grouped(members, ({ device, category, id }) => (device ? `device ${device}` : category ? "settings" : id)).values()], deviceView);
  };
  const element = fold(make("summary", {}, make("h2", {}, name), summary), draw, unfolded[name] ?? isOpen);
  element.className = "card room";
  element.firstElementChild.onclick = () => localStorage.setItem("rooms", JSON.stringify(Object.assign(unfolded, { [name]: !element.open })));
  return element;
}

export function drawFavourites() {
  const favourites = me.favourites.filter((id) => entities.has(id));
  find("#favourites").replaceChildren(...(favourites.length ? [card("Favourites", longList(favourites, (id) => entityRow(id)))] : []));
}

export function drawHome() {
  const all = [...entities.values()].filter(({ hidden }) => !hidden);
  const doors = all.filter(isDoor).map(({ id }) => id);
  const rules = all.filter(({ attributes, discovered }) => !discovered && Array.isArray(attributes.travellers));
  const people = all.filter((entity) => entity.id.startsWith("person.") || isOnBoard(entity));
  const drawn = new Set([...doors, ...doors.flatMap(partsOfDoor), ...rules.flatMap(({ id }) => [id, exitButtonOf(id)]), ...people.map(({ id }) => id)]);
  const rest = all.filter(({ id, area }) => !drawn.has(id) && (area || !id.startsWith("automation.")));
  const history = people.some(isOnBoard) ? make("a", { href: "/api/journal.csv?type=check_in", download: "" }, "Check-ins as CSV") : "";
  const personRow = (/** @type {Entity} */ entity) => entityRow(entity.id, { name: isOnBoard(entity) ? `${spoken(entity.attributes.person)}, on the board` : entity.name });
  const byRoom = [...grouped(rest, ({ area }) => area ?? NO_ROOM)].map(([name, members]) => ({ name, members }));
  byRoom.sort((a, b) => Number(a.name === NO_ROOM) - Number(b.name === NO_ROOM) || byName(a, b));
  [rooms, watched, shownWorries] = [[], rest, "none yet"];
  find("#doors").replaceChildren(...doors.map(doorView));
  find("#people").replaceChildren(...(people.length ? [card("Who is in", longList(people, personRow), history)] : []));
  find("#arrivals").replaceChildren(...rules.flatMap(({ id, attributes }) => [...attributes.travellers.keys()].map((index) => arrivalView(id, index))));
  find("#rooms").replaceChildren(...byRoom.map(({ name, members }) => roomView(name, members, rest.length <= SMALL_HOUSE)));
  find("#empty").hidden = doors.length + people.length + rest.length > 0;
  show(find("#empty p"), hasWholeHouse()
    ? "Add a garage to the configuration. Or add “discovery: {}”, and the devices of Zigbee2MQTT, ESPHome and Tasmota appear here by themselves."
    : "Your rooms hold nothing yet. The master can put devices in them.");
  drawFavourites();
  summarise();
}

/** Only the master finds what is hidden, to show it again. @type {(text: string) => void} */
export function search(text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const found = [...entities.values()].filter(({ id, name, device, area, device_class, hidden }) => {
    const about = `${name} ${id} ${device ?? ""} ${area ?? ""} ${device_class ?? ""} ${hidden ? "hidden" : ""}`.toLowerCase();
    return (!hidden || me.role === "master") && words.every((word) => about.includes(word));
  }).sort((a, b) => weight(a) - weight(b) || byName(a, b));
  show(find("#found h2"), found.length ? `${found.length} found` : "Nothing found");
  find("#found ul").replaceWith(longList(found, ({ id, area, hidden }) => entityRow(id, { place: hidden ? "Hidden" : area ?? "" })));
}
