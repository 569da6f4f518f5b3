// The guests' PINs, on the page People.
import { call, find, make, spoken, tell, when } from "/common.js";
import { entities, isDoor } from "/house.js";
import { hoursInput, spokenWindow } from "/inputs.js";
import { ask } from "/sheet.js";
import { isLockOut } from "/words.js";

const hours = hoursInput();
find("#pin-hours").append(hours.element);

/** A garage's door goes by its name, and a lock by its id. @type {(door: string) => string} */
const nameOf = (door) => (entities.get(door) ?? entities.get(`cover.${door}`))?.name ?? door;

/** @type {(pin: Record<string, any>) => HTMLElement} */
function pinRow(pin) {
  const limits = [
    pin.now === "valid" ? "" : spoken(pin.now), pin.doors.map(nameOf).join(", "), pin.until && `until ${when(pin.until)}`, ...pin.windows.map(spokenWindow),
    pin.calendar && `during ${pin.event ? `“${pin.event}”` : "the events"} in ${nameOf(pin.calendar)}`, pin.uses_left !== null && `${pin.uses_left} left`,
  ];
  const remove = async () => {
    if (await ask(`Take back the PIN of ${pin.name}?`, "Take it back")) tell(await call("DELETE", `pins/${pin.slot}`));
  };
  return make("li", { className: "row" },
    make("span", {}, pin.name, make("small", {}, limits.filter(Boolean).join(" · "))),
    make("button", { className: "quiet", ariaLabel: `Remove ${pin.name}`, onclick: remove }, "Remove"));
}

/** @type {() => Promise<void>} */
export async function loadPins() {
  const { pins = [] } = await call("GET", "pins");
  find("#pin-list").replaceChildren(...(pins.length ? pins.map(pinRow) : [make("li", { className: "muted" }, "There are none yet.")]));
}

find("#new-pin").onsubmit = async (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  const form = new FormData(find("#new-pin"));
  const given = Object.fromEntries([...form].filter(([, value]) => value !== ""));
  const door = form.getAll("door");
  const refuse = (/** @type {string} */ message) => find("#made-pin").replaceChildren(make("p", { className: "error" }, message));
  try {
    Object.assign(given, hours.read());
  } catch ({ message }) {
    return refuse(message);
  }
  const reply = door.length ? await call("POST", "pins", { ...given, door }) : { ok: false, message: "Choose a door." };
  if (!reply.ok) return refuse(reply.message);
  find("#made-pin").replaceChildren(
    make("p", {}, `The PIN of ${reply.name}, which this page does not show again:`),
    make("strong", { className: "digits" }, reply.pin), make("p", { className: "muted" }, `It works at ${location.origin}/keypad`));
  find("#new-pin").reset();
  hours.reset();
};

export function showPins() {
  const locks = [...entities.values()].filter((entity) => entity.id.startsWith("lock.") && entity.takes_commands && !entity.category && !isLockOut(entity));
  const doors = [...[...entities.values()].filter(isDoor).map(({ id }) => id.split(".")[1]), ...locks.map(({ id }) => id)];
  const ticked = new FormData(find("#new-pin")).getAll("door");
  find("#new-pin").classList.toggle("unneeded", !doors.length);
  find("#pin-doors").replaceChildren(make("legend", {}, "Opens"), ...doors.map((value) => make("label", { className: "row" }, nameOf(value),
    make("input", { type: "checkbox", role: "switch", name: "door", value, defaultChecked: doors.length < 2, checked: doors.length < 2 || ticked.includes(value) }))));
  const calendars = [...entities.values()].filter(({ id }) => id.startsWith("calendar."));
  const select = find("#pin-calendar select");
  const options = calendars.map(({ id, name }) => make("option", { value: id, selected: id === select.value }, name));
  select.replaceChildren(make("option", { value: "" }, "No calendar"), ...options);
  find("#pin-calendar").hidden = !calendars.length;
  loadPins();
}
