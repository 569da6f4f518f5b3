// The form on the page Set up with which the master says where home is.
import { find, make } from "./common.js";

/** @type {HTMLFormElement} */
const fence = find("#fence");

/** @type {(remark?: string) => void} */
export function showFence(remark = "") {
  const { latitude, longitude, radius } = Object.fromEntries(new FormData(fence));
  const lines = `geofence:\n  home:\n    latitude: ${latitude}\n    longitude: ${longitude}\n    radius: ${radius}m`;
  const isWhole = latitude && longitude && radius && fence.checkValidity();
  const onclick = async () => (await import("./household.js")).saveHome({ latitude: Number(latitude), longitude: Number(longitude), radius: `${radius}m` });
  find("#fence-lines").replaceChildren(...(isWhole ? [make("pre", {}, lines), make("button", { type: "button", onclick }, "Save it as home")] : []), make("p", { className: "muted" }, remark));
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
