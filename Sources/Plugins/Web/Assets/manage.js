// The pages for PINs and for setting up.
import { call, find, make, qrCode, spoken, tell, when } from "/common.js";
import { entities, isDoor } from "/house.js";

/** @type {(domain: string) => string[]} */
const namesIn = (domain) => [...entities.keys()].filter((id) => id.startsWith(`${domain}.`)).map((id) => id.split(".")[1]);

/** @type {(pin: Record<string, any>) => HTMLElement} */
function pinRow(pin) {
  const limits = [
    pin.now === "valid" ? "" : spoken(pin.now), pin.doors.join(", "), pin.until && `until ${when(pin.until)}`, ...pin.windows,
    pin.uses_left !== null && `${pin.uses_left} left`,
  ];
  const remove = async () => {
    if (confirm(`Take back the PIN of ${pin.name}?`)) tell(await call("DELETE", `pins/${pin.slot}`));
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
  const reply = door.length ? await call("POST", "pins", { ...given, door }) : { ok: false, message: "Choose a door." };
  if (!reply.ok) return find("#made-pin").replaceChildren(make("p", { className: "error" }, reply.message));
  const links = reply.doors.map((/** @type {string} */ name) => `${location.origin}/keypad?door=${name}`);
  find("#made-pin").replaceChildren(
    make("p", {}, `The PIN of ${reply.name}, which this page does not show again:`),
    make("strong", { className: "digits" }, reply.pin), make("p", { className: "muted" }, `It works at ${links.join(" and ")}`));
  find("#new-pin").reset();
};

/** @type {(person: string, renew?: boolean) => Promise<void>} */
async function showCode(person, renew = false) {
  const reply = await call("POST", `phones/${person}`, { renew });
  if (reply.error === "duplicate" && confirm("A new code signs out the phone that has the old one. Go on?")) {
    return showCode(person, true);
  }
  if (!reply.ok) return find("#phone-code").replaceChildren(make("p", { className: "error" }, reply.message));
  find("#phone-code").replaceChildren(
    qrCode(reply.qr, `QR code for ${person}`), ...reply.notes.map((/** @type {string} */ note) => make("p", { className: "muted" }, note)),
    make("a", { href: reply.link }, "This is the phone: open OwnTracks"));
}

/** @type {() => void} */
export function offerDoorsAndPeople() {
  const doors = namesIn("cover").filter((name) => isDoor(entities.get(`cover.${name}`)));
  find("#pin-doors").hidden = doors.length < 2;
  find("#pin-doors").replaceChildren(make("legend", {}, "Doors"), ...doors.map((value) =>
    make("label", { className: "row" }, spoken(value), make("input", { type: "checkbox", name: "door", value, defaultChecked: doors.length < 2 }))));
  find("#phones").parentElement.classList.toggle("unneeded", !namesIn("person").length);
  find("#phones").replaceChildren(...namesIn("person").map((name) => make("button", { onclick: () => showCode(name) }, spoken(name))));
}

/** @type {HTMLFormElement} */
const fence = find("#fence");

/** @type {(remark?: string) => void} */
function showFence(remark = "") {
  const { latitude, longitude, radius } = Object.fromEntries(new FormData(fence));
  const lines = `geofence:\n  home:\n    latitude: ${latitude}\n    longitude: ${longitude}\n    radius: ${radius}m`;
  const isWhole = latitude && longitude && radius && fence.checkValidity();
  find("#fence-lines").replaceChildren(isWhole ? make("pre", {}, lines) : "", make("p", { className: "muted" }, remark));
}

fence.oninput = () => showFence();
fence.onsubmit = (event) => event.preventDefault();
find("#locate").onclick = () => navigator.geolocation.getCurrentPosition(
  ({ coords }) => {
    fence.latitude.value = coords.latitude.toFixed(6);
    fence.longitude.value = coords.longitude.toFixed(6);
    showFence(`Good to about ${Math.round(coords.accuracy)} m. Put these lines in the configuration.`);
  },
  (error) => showFence(isSecureContext ? `The browser gives no position: ${error.message}` : "Browsers give a position only over HTTPS. Type it in."),
  { enableHighAccuracy: true, timeout: 20000 });
