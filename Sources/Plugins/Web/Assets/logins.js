// On the page Set up: your own sessions and password, and for the master everyone's logins and tokens.
import { call, find, make, show, spoken, tell, when } from "/common.js";
import { entities, me } from "/house.js";

/** @type {(title: string, detail: string, verb: string, path: string) => HTMLElement} */
function removableRow(title, detail, verb, path) {
  const onclick = async () => {
    if (!path.startsWith("sessions") && !confirm(`Take back the access of ${title}?`)) return;
    tell(await call("DELETE", path));
    loadLogins();
  };
  return make("li", { className: "row" }, make("span", {}, title, make("small", {}, detail)),
    verb ? make("button", { className: "quiet", ariaLabel: `${verb} ${title}`, onclick }, verb) : "");
}

/** @type {(kind: string, account: Record<string, any>) => HTMLElement} */
function accountRow(kind, { name, rooms, doors, look, master }) {
  const places = [...rooms, ...doors.map((/** @type {string} */ id) => entities.get(id)?.name ?? id)].join(", ") || "The whole house";
  return removableRow(name, [spoken(kind), master ? "Master" : places, look && "looks only"].filter(Boolean).join(" · "), "Remove", `${kind}s/${name}`);
}

export async function loadLogins() {
  find("#password").hidden = /^(household|master)$/.test(me.name);
  show(find("#whoami"), `You are logged in as ${me.name}.`);
  const { sessions = [] } = await call("GET", "sessions");
  find("#session-list").replaceChildren(...sessions.map((/** @type {any} */ { id, name, device, since, current }) =>
    removableRow(current ? "This browser" : device ?? "A device", `${name}, since ${when(since)}`, current ? "" : "End", `sessions/${id}`)));
  if (me.role !== "master") return;
  const [{ logins = [] }, { tokens = [] }] = await Promise.all([call("GET", "logins"), call("GET", "tokens")]);
  find("#login-list").replaceChildren(...logins.map((/** @type {any} */ one) => accountRow("login", one)), ...tokens.map((/** @type {any} */ one) => accountRow("token", one)));
  const all = [...entities.values()];
  const box = (/** @type {string} */ name, /** @type {string} */ value, /** @type {string} */ label) =>
    make("label", { className: "row" }, label, make("input", { type: "checkbox", name, value }));
  find("#login-places").replaceChildren(...all.filter(({ lets_in }) => lets_in).map(({ id, name }) => box("door", id, `${name} (door)`)),
    ...[...new Set(all.map(({ area }) => area))].filter(Boolean).sort().map((room) => box("room", room, room)));
}

find("#new-login").onsubmit = async (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  const form = new FormData(find("#new-login"));
  const limits = Object.fromEntries(["room", "door"].filter((name) => form.has(name)).map((name) => [name, form.getAll(name)]));
  const name = String(form.get("login")).trim().toLowerCase().replaceAll(" ", "_");
  const reply = await call("POST", event.submitter.value, { name, ...limits, look: form.get("may") === "look", master: form.get("may") === "master" });
  if (!reply.ok) return find("#made-login").replaceChildren(make("p", { className: "error" }, reply.message));
  find("#made-login").replaceChildren(
    make("p", {}, `The ${reply.token ? "token" : "password"} of ${reply.name}, which this page does not show again:`), make("pre", {}, reply.token ?? reply.password));
  find("#new-login").reset();
  loadLogins();
};

find("#password").onsubmit = async (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  const body = Object.fromEntries(new FormData(find("#password")));
  if (!tell(await call("POST", "password", body)).ok) return;
  await call("POST", "login", { name: me.name, secret: body.new });
  location.reload();
};
