// The form on the page Set up with which the master says where home is.
import { call, find, make, tell } from "./common.js";
import { reasonOf, save, tellOfSave } from "./editor.js";
import { entities } from "./house.js";

/** Phones notice a smaller circle late, or not at all. */
const LEAST_USEFUL_RADIUS = 50;

/** @type {HTMLFormElement} */
const fence = find("#fence");
/** Where home is set, if it is. Only one that was saved here has a revision. @type {{location?: string, revision?: string}} */
let source = {};

/** Fills the form with the home that the hub has. */
export async function loadFence() {
  const reply = entities.has("zone.home") ? await call("GET", "sources/zone.home") : {};
  source = reply;
  if (reply.json && !fence.latitude.value) {
    const { latitude, longitude, radius = 100 } = JSON.parse(reply.json);
    [fence.latitude.value, fence.longitude.value, fence.radius.value] = [latitude, longitude, String(radius).replace(/ ?m$/, "")];
  }
  showFence();
}

async function saveHome() {
  const place = { latitude: Number(fence.latitude.value), longitude: Number(fence.longitude.value), radius: `${fence.radius.value}m` };
  const reply = await save([{ key: "geofence", name: "home", revision: source.revision, json: JSON.stringify(place) }]);
  if (!reply.ok) return void tell({ ok: false, message: reasonOf(reply) });
  tellOfSave(reply, "Saved.");
  source = await call("GET", "sources/zone.home");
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
    parts.push(...(source.location && !source.revision ? [
      make("p", {}, `Home is set in the configuration, at ${source.location}. To move it, replace it there with these lines.`),
      make("pre", {}, `geofence:\n  home:\n    latitude: ${latitude}\n    longitude: ${longitude}\n    radius: ${radius}m`),
    ] : [make("button", { type: "button", onclick: saveHome }, "Save it as home")]));
  }
  find("#fence-lines").replaceChildren(...parts, make("p", { className: "muted" }, remark));
}

fence.oninput