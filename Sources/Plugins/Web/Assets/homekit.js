// On the page Set up: the code for Apple Home, and who is paired.
import { call, find, make, qrCode, tell, when } from "/common.js";
import { me } from "/house.js";
import { ask } from "/sheet.js";

export async function loadHomeKit() {
  const isOffered = me.role === "master" && me.routes.includes("homekit");
  find("#homekit").classList.toggle("unneeded", !isOffered);
  if (!isOffered) return;
  const reply = await call("GET", "homekit");
  const place = find("#homekit-pairing");
  if (!reply.ok) return place.replaceChildren(make("p", { className: "error" }, reply.message));
  const row = (/** @type {string} */ title, /** @type {string} */ detail) => make("li", { className: "row" }, make("span", {}, title, make("small", {}, detail)));
  place.replaceChildren(
    reply.controllers.length ? "" : qrCode(reply.qr, "QR code for the Home app"), make("strong", { className: "digits" }, reply.code),
    ...reply.notes.map((/** @type {string} */ note) => make("p", { className: "muted" }, note)),
    make("ul", {}, ...reply.controllers.map((/** @type {any} */ { controller, admin, added }) => row(controller, `${admin ? "Admin" : "Member"}, since ${when(added)}`)),
      ...reply.left_out.map((/** @type {any} */ { entity, because }) => row(entity, `Left out: ${because}`))));
}

find("#homekit-reset").onclick = async () => {
  if (!await ask("Remove every pairing? The Home app then loses its rooms and scenes for this hub.", "Remove")) return;
  tell(await call("DELETE", "homekit"));
  loadHomeKit();
};
