// The home page: doors, what needs attention, who is in, favourites and rooms. And the search.
import { call, find, make, show, spoken, tell } from "/common.js";
import { doorView, partsOfDoor } from "/doors.js";
import { byName, card, domainOf, entities, hasWholeHouse, isDoor, longList, mayCommand, me } from "/house.js";
import { outlookView } from "/outlook.js";
import { arrivalView, exitButtonOf } from "/people.js";
import { entityRow, shortRow } from "/rows.js";
import { isLockOut, isOnBoard, reading, weight } from "/words.js";

/** @typedef {import("./common.js").Entity} Entity */

const NO_ROOM = "Not in a room";
/** A house with no more entities than this starts with its rooms unfolded. */
const SMALL_HOUSE = 80;
/** The least width of a column of cards, in pixels. */
const COLUMN = 330;

/** Which rooms have been folded or unfolded in this browser. @type {Record<string, boolean>} */
const unfolded = JSON.parse(localStorage.getItem("rooms") ?? "{}");
/** @type {{members: Entity[], summary: HTMLElement, lights: Entity[], power: ?HTMLInputElement}[]} */
let rooms = [];
/** @type {Entity[]} */
let watched = [];
let shownWorries = "";
let columnCount = 0;
const attention = make("div", { id: "attention" });
const favouritesPlace = make("div", { id: "favourites" });

/** @type {<T>(items: T[], key: (item: T) => string) => Map<string, T[]>} */
function grouped(items, key) {
  const groups = new Map();
  for (const item of items) groups.get(key(item))?.push(item) ?? groups.set(key(item), [item]);
  return groups;
}

/** From 1 for the most urgent, or 0 if all is well. @type {(entity: Entity) => number} */
function urgency(entity) {
  const { id, state, device_class, lets_in, category, discovered, unit } = entity;
  if (state === "unavailable") return category ? 0 : 4;
  if (id.startsWith("binary_sensor.")) {
    if (state !== "on") return 0;
    if (/^(moisture|smoke|gas|carbon_monoxide|safety)$/.test(device_class)) return 1;
    // A garage's own contacts are of the class "opening", and its card speaks for them.
    if (/^(door|window|garage_door)$/.test(device_class) || (device_class === "opening" && discovered)) return 2;
    return /^(battery|problem|tamper)$/.test(device_class) ? 3 : 0;
  }
  if (device_class === "battery") return unit === "%" && parseFloat(state) <= 15 ? 3 : 0;
  return !lets_in ? 0 : /^(triggered|jammed)$/.test(state) ? 1 : /^(open|unlocked)$/.test(state) && !category && !isLockOut(entity) ? 2 : 0;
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
    attention.replaceChildren(...(distinct.length ? [card("Needs attention", longList(distinct, row, 2))] : []));
  }
  shownWorries = key;
  for (const { members, summary, lights, power } of rooms) {
    const lit = lights.filter(({ state }) => state === "on").length;
    if (power) power.checked = lit > 0;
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

/** Gateways do not mark all that is a mere setting, such as the speed of a lamp's effect. @type {(entity: Entity, foremost: Entity) => boolean} */
function isMinor(entity, foremost) {
  if (entity.category || entity === foremost) return !!entity.category;
  if (/^(voltage|current|frequency|power_factor|signal_strength|battery|apparent_power|reactive_power|tamper)$/.test(entity.device_class)) return true;
  if (entity.id.startsWith("switch.") && domainOf(foremost) !== "switch") return !/^\s*(switch|relay|output|outlet|power|state)?[ _]?(l?\d+)?$/i.test(entity.name.replace(entity.device, ""));
  return weight(entity) >= 30 && weight(foremost) < 30;
}

/** @type {(members: Entity[]) => HTMLElement} */
function deviceView(members) {
  const { device, category, id } = members[0];
  if (!device && !category) return entityRow(id);
  const [main, folded] = [members.filter((entity) => !isMinor(entity, members[0])), members.filter((entity) => isMinor(entity, members[0]))];
  const summary = make("summary", { ariaLabel: `More${device ? ` of ${device}` : ""}` }, device ? `${folded.length} more` : "Settings");
  const startsWithName = main[0]?.name === device || main.length === 1;
  return make("li", { className: "device" }, !startsWithName && device ? make("h3", {}, device) : "",
    longList(main, main.length === 1 ? ({ id }) => entityRow(id) : shortRow, 6), folded.length ? fold(summary, () => longList(folded, shortRow)) : "");
}

/** One switch for all the lights of a room, which works while the room is folded too. @type {(name: string, lights: Entity[]) => HTMLInputElement} */
function roomSwitch(name, lights) {
  const input = make("input", { type: "checkbox", role: "switch", ariaLabel: `The lights in ${name}` });
  input.onclick = async (/** @type {Event} */ event) => {
    event.preventDefault();
    const entity_id = lights.filter(({ state }) => state !== "unavailable").map(({ id }) => id);
    const action = lights.some(({ state }) => state === "on") ? "turn_off" : "turn_on";
    tell(entity_id.length ? await call("POST", `services/light/${action}`, { entity_id }) : { ok: false, message: `The lights in ${name} are offline.` });
    setTimeout(summarise, 300);
  };
  return input;
}

/** @type {(name: string, members: Entity[], isOpen: boolean) => HTMLElement} */
function roomView(name, members, isOpen) {
  const summary = make("small");
  const lights = members.filter(({ id, category }) => id.startsWith("light.") && !category);
  const own = lights.filter((light) => light.takes_commands && mayCommand(light));
  const power = own.length && name !== NO_ROOM ? roomSwitch(name, own) : null;
  rooms.push({ members, summary, lights, power });
  const draw = () => {
    members.sort((a, b) => weight(a) - weight(b) || byName(a, b));
    return longList([...grouped(members, ({ device, category, id }) => (device ? `device ${device}` : category ? "settings" : id)).values()], deviceView, 20);
  };
  const element = fold(make("summary", {}, make("span", {}, make("h2", {}, name), summary)), draw, isOpen);
  element.firstElementChild.onclick = () => localStorage.setItem("rooms", JSON.stringify(Object.assign(unfolded, { [name]: !element.open })));
  return make("div", { className: "card room" }, power ?? "", element);
}

export function drawFavourites() {
  const favourites = me.favourites.filter((id) => entities.has(id));
  favouritesPlace.replaceChildren(...(favourites.length ? [card("Favourites", longList(favourites, (id) => entityRow(id)))] : []));
}

function energyView() {
  const place = make("div");
  import("/energy-parts.js").then(({ showToday }) => showToday(place));
  return make("section", { className: "card" }, make("div", { className: "row" }, make("h2", {}, "Energy today"), make("a", { href: "#energy" }, "All energy")), place);
}

/**
 * The cards of Home in this login's order. `rows` is about how tall each is.
 * @type {() => {id: string, title: string, rows: number, draw: () => HTMLElement}[]}
 */
export function cardsOfHome() {
  const all = [...entities.values()].filter(({ hidden }) => !hidden);
  const doors = all.filter(isDoor);
  const rules = all.filter(({ attributes, discovered }) => !discovered && Array.isArray(attributes.travellers));
  const people = all.filter((entity) => entity.id.startsWith("person.") || isOnBoard(entity));
  const [weathers, calendars] = ["weather.", "calendar."].map((start) => all.filter(({ id }) => id.startsWith(start)));
  const drawn = new Set([...[...weathers, ...calendars].map(({ id }) => id), ...doors.flatMap(({ id }) => [id, ...partsOfDoor(id)]), ...rules.flatMap(({ id }) => [id, exitButtonOf(id)]), ...people.map(({ id }) => id)]);
  watched = all.filter(({ id, area }) => !drawn.has(id) && (area || !/^(automation|zone)\./.test(id)));
  const personRow = (/** @type {Entity} */ entity) => entityRow(entity.id, { name: isOnBoard(entity) ? `${spoken(entity.attributes.person)}, on the board` : entity.name });
  const history = people.some(isOnBoard) ? make("a", { href: "/api/journal.csv?type=check_in", download: "" }, "Check-ins as CSV") : "";
  const byRoom = [...grouped(watched, ({ area }) => area ?? NO_ROOM)].map(([name, members]) => ({ name, members }));
  byRoom.sort((a, b) => Number(a.name === NO_ROOM) - Number(b.name === NO_ROOM) || byName(a, b));
  const cards = [
    ...doors.map(({ id, name }) => ({ id, title: name, rows: 4, draw: () => doorView(id) })),
    { id: "attention", title: "Needs attention", rows: Math.min(watched.filter(urgency).length * 2, 4), draw: () => attention },
    { id: "favourites", title: "Favourites", rows: me.favourites.length && me.favourites.length + 1, draw: () => favouritesPlace },
    ...(people.length ? [{ id: "people", title: "Who is in", rows: people.length + 1, draw: () => card("Who is in", longList(people, personRow), history) }] : []),
    ...weathers.map((entity) => ({ id: entity.id, title: entity.name, rows: 5, draw: () => card("Weather", make("ul", {}, entityRow(entity.id)), outlookView(entity, 3)) })),
    ...(calendars.length ? [{ id: "calendars", title: "Calendars", rows: calendars.length + 1, draw: () => card("Calendars", longList(calendars, ({ id }) => entityRow(id))) }] : []),
    ...(me.routes.includes("energy") && hasWholeHouse() ? [{ id: "energy", title: "Energy today", rows: 3, draw: energyView }] : []),
    ...byRoom.map(({ name, members }) => {
      const isOpen = unfolded[name] ?? watched.length <= SMALL_HOUSE;
      return { id: `room ${name}`, title: name, rows: 1.5 + (isOpen ? Math.min(members.filter(({ category }) => !category).length, 30) : 0), draw: () => roomView(name, members, isOpen) };
    }),
    ...rules.flatMap(({ id, attributes }) => attributes.travellers.map((/** @type {any} */ { person }, /** @type {number} */ index) =>
      ({ id: `${id} ${person}`, title: `${spoken(person)}'s arrival`, rows: 4, draw: () => arrivalView(id, index) }))),
  ];
  const places = new Map(me.cards.order.map((id, index) => [id, index]));
  return cards.sort((a, b) => (places.get(a.id) ?? places.size) - (places.get(b.id) ?? places.size));
}

const fittingColumns = () => Math.min(Math.max(Math.floor((innerWidth - 16) / (COLUMN + 16)), 1), 4);

/** Each card goes into the column that is shortest so far, and stays there when a room is unfolded. */
export function drawHome() {
  const all = cardsOfHome();
  [rooms, shownWorries, columnCount] = [[], "none yet", fittingColumns()];
  const columns = Array.from({ length: columnCount }, () => ({ element: make("div"), rows: 0 }));
  for (const { rows, draw } of all.filter(({ id }) => id === "attention" || !me.cards.hidden.includes(id))) {
    const shortest = columns.reduce((best, column) => (column.rows < best.rows ? column : best));
    shortest.element.append(draw());
    shortest.rows += rows;
  }
  find("#rooms").replaceChildren(...columns.map(({ element }) => element));
  find("#arrange").hidden = !(find("#empty").hidden = all.length > 2);
  show(find("#empty p"), hasWholeHouse()
    ? "Add a garage to the configuration. Or add “discovery: {}”, and the devices of Zigbee2MQTT, ESPHome and Tasmota appear here by themselves."
    : "Your rooms hold nothing yet. The master can put devices in them.");
  drawFavourites();
  summarise();
}

addEventListener("resize", () => void (columnCount && columnCount !== fittingColumns() && drawHome()));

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
