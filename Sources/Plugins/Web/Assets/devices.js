// The list of devices, the sheet for one, and the pairing of a new one.
import { call, find, make, show, tell, when } from "./common.js";
import { byName, entities, longList } from "./house.js";
import { labelled, roomNames } from "./inputs.js";
import { shortRow } from "./rows.js";
import { ask, choice, closeSheet, openSheet, slowButton, usersOf } from "./sheet.js";
import { icon, mainFirst, reading } from "./words.js";

/**
 * @typedef {import("./common.js").Entity} Entity
 * @typedef {{what: string, why: string}} Omission
 * @typedef {{id: string, name: string, manufacturer: ?string, model: ?string, last_heard: ?string, zigbee: boolean, left_out: Omission[],
 *   members: Entity[], battery?: Entity, room?: string, isOffline: boolean}} Device
 */

/** Zigbee2MQTT answers a request about a dead device only once it has given up on that. */
const PATIENCE = 30;

/** @type {Device[]} */
let devices = [];

async function load() {
  const reply = await call("GET", "devices");
  /** @type {Map<string, Entity[]>} */
  const byDevice = new Map();
  for (const entity of entities.values()) byDevice.set(entity.device_id, [...(entity.device_id && byDevice.get(entity.device_id)) || [], entity]);
  devices = (reply.devices ?? []).map((/** @type {Device} */ device) => {
    const members = (byDevice.get(device.id) ?? []).sort(mainFirst);
    const battery = members.find(({ device_class, unit }) => device_class === "battery" && unit === "%") ?? members.find(({ device_class }) => device_class === "battery");
    return { ...device, members, battery, room: members[0]?.area, isOffline: members.length > 0 && members.every(({ state, category }) => state === "unavailable" || category) && members[0].state === "unavailable" };
  }).sort(byName);
  return reply;
}

/** @type {(device: Device) => boolean} */
const isWeak = ({ battery }) => battery?.state === "on" || (battery?.unit === "%" && parseFloat(battery.state) <= 15);

/** @type {(device: Device) => string} */
const batteryOf = ({ battery }) => (battery && !/^un(known|available)$/.test(battery.state) ? reading(battery) : "");

/** @type {(device: Device) => HTMLElement} */
function deviceRow(device) {
  const facts = [device.room ?? "No room", device.isOffline && "Offline", batteryOf(device) && `Battery ${batteryOf(device)}`, device.last_heard && `Heard ${when(device.last_heard)}`];
  return make("li", {}, make("button", { className: `entity ${device.isOffline || isWeak(device) ? "worry" : ""}`, onclick: () => openDevice(device.id) },
    icon(device.members[0] ?? /** @type {Entity} */ ({ id: "event." })), make("span", { className: "name" }, device.name, make("small", {}, facts.filter(Boolean).join(" · ")))));
}

/** @type {(omissions: Omission[]) => HTMLElement|string} */
const omissionsView = (omissions) => (omissions.length ? make("details", {}, make("summary", {}, `Left out (${omissions.length})`), longList(omissions, ({ what, why }) =>
  make("li", { className: "row" }, make("span", {}, what, make("small", {}, why === "disabled" ? "The device or the configuration has it switched off." : why))))) : "");

function drawList() {
  const words = find("#device-search").value.toLowerCase().split(/\s+/);
  /** @type {Record<string, (device: Device) => boolean>} */
  const filters = { all: () => true, worries: (device) => device.isOffline || isWeak(device), roomless: ({ room }) => !room, silent: ({ last_heard }) => !last_heard };
  const found = devices.filter(filters[find("#device-filter").value]).filter(({ name, room, manufacturer, model }) =>
    words.every((/** @type {string} */ word) => [name, room, manufacturer, model].join(" ").toLowerCase().includes(word)));
  const none = make("ul", {}, make("li", { className: "muted" }, devices.length ? "Nothing fits." : "No device has announced itself yet."));
  find("#device-list > ul").replaceWith(found.length ? longList(found, deviceRow, 60) : none);
}

export async function showDevices() {
  const { bridges = [], left_out = [] } = await load();
  find("#device-search").oninput = find("#device-filter").onchange = drawList;
  find("#pair").hidden = !bridges.length;
  find("#pair").onclick = () => (bridges.length === 1 ? pair(bridges[0].base)
    : openSheet("Which network?", bridges.map((/** @type {{base: string}} */ { base }) => choice(base, "A Zigbee2MQTT", () => pair(base)))));
  find("#device-omissions").replaceChildren(omissionsView(left_out));
  drawList();
}

/** Zigbee2MQTT gets the name too, unless that would cut off something that knows the device by its old one. @type {(device: Device, name: string, area: string) => Promise<import("./common.js").Reply>} */
async function choose(device, name, area) {
  const isRenamed = name !== device.name;
  const atGateway = isRenamed && device.zigbee ? await call("POST", "devices/rename", { device: device.id, name }, PATIENCE) : null;
  if (atGateway && !atGateway.ok && atGateway.error !== "in_use") return atGateway;
  const choices = { ...(isRenamed && { name: atGateway?.ok ? null : name }), ...(area !== (device.room ?? "") && { area }) };
  const needsChoices = !atGateway?.ok || device.members.length > 0;
  const reply = needsChoices && Object.keys(choices).length ? await call("POST", "choices", { device: device.id, ...choices }) : { ok: true };
  return reply.ok ? { ok: true, message: atGateway?.message ? `Saved. It keeps its old name in Zigbee2MQTT. ${atGateway.message}` : "Saved." } : reply;
}

/** @type {(device: Device, status: HTMLElement) => Promise<void>} */
async function remove(device, status) {
  const users = await usersOf([device.id, ...device.members.map(({ id }) => id)]);
  if (!await ask(`Remove ${device.name}?${users}${device.zigbee ? " It has to be paired again to come back." : ""}`, "Remove")) return;
  show(status, device.zigbee ? "Asking it to leave…" : "");
  let reply = await call("POST", "devices/remove", { device: device.id }, PATIENCE);
  if (device.zigbee && reply.error === "failed" && await ask("It does not answer. If it is dead, remove it all the same?", "Remove")) {
    reply = await call("POST", "devices/remove", { device: device.id, force: true }, PATIENCE);
  }
  if (!reply.ok) return show(status, reply.message);
  closeSheet();
  tell({ ok: true, message: `${device.name} is removed.` });
  showDevices();
}

/** @type {(id: string) => Promise<void>} */
export async function openDevice(id) {
  await load();
  const device = devices.find((known) => known.id === id);
  if (!device) return void tell({ ok: false, message: "The hub does not have that device now." });
  const isNew = /^0x[0-9a-f]{16}$/.test(device.name);
  const name = make("input", { name: "title", value: isNew ? "" : device.name, required: true, maxLength: 100, autocomplete: "off" });
  const room = make("input", { name: "area", value: device.room ?? "", maxLength: 100, autocomplete: "off" });
  const rooms = make("div", { className: "chips" }, ...roomNames().map((known) => make("button", { type: "button", onclick: () => (room.value = known) }, known)));
  const status = make("p", { className: "error", role: "alert" });
  const save = slowButton("Save", async () => {
    name.value = name.value.trim();
    if (!name.reportValidity()) return;
    const reply = await choose(device, name.value, room.value.trim());
    if (!reply.ok) return show(status, reply.message);
    closeSheet();
    tell(reply);
  }, "primary");
  const facts = [
    ["Made by", [device.manufacturer, device.model].filter(Boolean).join(" · ")], ["Battery", batteryOf(device)],
    ["Last heard", (device.last_heard ? when(device.last_heard) : "Not since the hub started") + (device.isOffline ? ". It is offline." : "")],
  ].filter(([, fact]) => fact);
  const members = longList(device.members, (entity) => shortRow(entity), 8);
  members.onclick = (/** @type {any} */ { target }) => void (target.closest("a") && closeSheet());
  openSheet(isNew ? "The new device" : device.name, [
    make("dl", {}, ...facts.flatMap(([label, fact]) => [make("dt", {}, label), make("dd", {}, fact)])),
    make("form", { className: "fields", onsubmit: (/** @type {Event} */ event) => (event.preventDefault(), save.click()) },
      labelled("Name", name), ...(device.members.length ? [labelled("Room", room), rooms] : []), make("input", { type: "submit", hidden: true })),
    members, omissionsView(device.left_out), status, slowButton("Remove this device", () => remove(device, status), "quiet danger"), make("div", { className: "buttons footer" }, save),
  ]);
}

/** @type {(arrival: {device: string, status: string, description: ?string, supported: ?boolean}) => HTMLElement} */
function arrivalRow({ device, status, description, supported }) {
  const isThere = [...entities.values()].some(({ device_id }) => device_id === device);
  if (isThere) return choice(description ?? "A new device", "It has arrived. Give it a name and a room.", () => openDevice(device));
  const state = status === "failed" ? "It joined, but did not say what it is. Wake it, and pair it again."
    : supported === false ? "It joined, but Zigbee2MQTT does not know this model." : "It has joined, and is saying what it is…";
  return make("p", { className: "note" }, `${description ?? "A new device"}: ${state}`);
}

/** The network is open only while this sheet is. @type {(base: string) => Promise<void>} */
async function pair(base) {
  const status = make("p", { className: "sentence", role: "status" }, "Opening the network…");
  const clock = make("small");
  const arrivals = make("div", { className: "fields", ariaLive: "polite" });
  const permit = (/** @type {number} */ seconds) => call("POST", "pairing", { base, seconds }, PATIENCE);
  const again = slowButton("Look again", () => pair(base));
  again.hidden = true;
  openSheet("Pair a Zigbee device", [status, clock, arrivals, again]);
  const opened = await permit(240);
  if (!opened.ok) return show(status, opened.message);
  show(status, "Put the device into its pairing mode now. Most want a button held for five seconds.");
  let drawn = "";
  while (status.isConnected && find("#sheet").open) {
    const bridge = (await call("GET", "pairing")).bridges?.find((/** @type {{base: string}} */ known) => known.base === base);
    const rows = (bridge?.arrivals ?? []).map(arrivalRow);
    const text = rows.map((/** @type {HTMLElement} */ row) => row.textContent).join();
    if (text !== drawn) arrivals.replaceChildren(...rows);
    drawn = text;
    again.hidden = bridge?.seconds_left !== 0;
    show(clock, again.hidden ? `Devices can join for ${Math.ceil((bridge?.seconds_left ?? 240) / 60)} min more.` : "The network has closed again.");
    await new Promise((resolve) => setTimeout(resolve, 700));
  }
  if (again.hidden) permit(0);
}
