// The form on the page Set up with which the master says where home is.
import { call, find, make, tell } from "./common.js";
import { reasonOf, revisionOf, save, tellOfSave } from "./editor.js";
import { entities, me } from "./house.js";

/** Phones notice a smaller circle late, or not at all. */
const LEAST_USEFUL_RADIUS = 50;

/** @type {HTMLFormElement} */
const fence = find("#fence");
/** Whether home is written in the configuration, where the page cannot change it. */
let isWritten = false;

/** Fills the form with the home that the hub has. */
export async function loadFence() {
  if (me.role === "master" && entities.has("zone.home")) {
    const [home, revision] = await Promise.all([call("GET", "home"), revisionOf("geofence", "home")]);
    isWritten = home.ok && !revision;
    if (home.ok && !fence.latitude.value) for (const name of ["latitude", "longitude", "radius"]) fence[name].value = home[name];
  }
  showFence();
}

async function saveHome() {
  const place = { latitude: Number(fence.latitude.value), longitude: Number(fence.longitude.value), radius: `${fence.radius.value}m` };
  const reply = await save([{ key: "geofence", name: "home", revision: await revisionOf("geofence", "home"), json: JSON.stringify(place) }]);
  if (reply.ok) tellOfSave(reply, "Saved.");
  else tell({ ok: false, message: reasonOf(reply) });
}

/** @type {(remark?: string) => void} */
function showFence(remark = "") {
  const { latitude, longitude, radius } = Object.fromEntries(new FormData(fence));
  const wrong = fence.querySelector("input:invalid");
  const parts = [];
  if (wrong instanceof HTMLInputElement) {
    parts.push(make("p", { className: "error" }, `The ${wrong.name} must be a number from ${wrong.min} to ${wrong.max}.`));
  } else if (latitude && longitude && radius) {
    if (Number(radius) < LEAST_USEFUL_RADIUS) parts.push(make("p", {}, "Phones notice so small a circle late, or not at all."));
    parts.push(...(isWritten ? [
      make("p", {}, "Home is set in the configuration. To move it, replace it there with these lines."),
      make("pre", {}, `geofence:\n  home:\n    latitude: ${latitude}\n    longitude: ${longitude}\n    radius: ${radius}m`),
    ] : [make("button", { type: "button", onclick: saveHome }, "Save it as home")]));
  }
  find("#fence-lines").replaceChildren(...parts, make("p", { className: "muted" }, remark));
}

fence.oninput = () => showFence();
fence.onsubmit = (event) => event.preventDefault();
find("#locate").onclick = () => navigator.geolocation.getCurrentPosition(
  ({ coords }) => {
    fence.latitude.value = coords.latitude.toFixed(6);
    fence.longitude.value = coords.longitude.toFixed(6);
    showFence(`Good to about ${Math.round(coords.accuracy)} m.`);
  },
  (error) => showFence(isSecureContext ? `The browser gives no position: ${error.message}` : "Browsers give a position only over HTTPS. Type it in."),
  { enableHighAccuracy: true, timeout: 20000 });
