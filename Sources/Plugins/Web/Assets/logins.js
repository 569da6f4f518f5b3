// Your own sessions and password, and for the master everyone's logins and tokens.
import { call, find, make, qrCode, show, spoken, tell, when } from "/common.js";
import { entities, me } from "/house.js";
import { hoursInput, roomNames, slug, spokenWindow } from "/inputs.js";
import { ask } from "/sheet.js";

const hours = hoursInput();
find("#login-hours").append(hours.element);

/** @type {(title: string, detail: string, verb: string, path: string) => HTMLElement} */
function removableRow(title, detail, verb, path) {
  const onclick = async () => {
    if (!path.startsWith("sessions") && !await ask(`Take back the access of ${title}?`, "Take it back")) return;
    tell(await call("DELETE", path));
    (path.startsWith("sessions") ? loadSessions : loadLogins)();
  };
  return make("li", { className: "row" }, make("span", {}, title, make("small", {}, detail)),
    verb ? make("button", { className: "quiet", ariaLabel: `${verb} ${title}`, onclick }, verb) : "");
}

/** @type {(kind: string, account: Record<string, any>) => HTMLElement} */
function accountRow(kind, { name, rooms, doors, look, master, windows, until }) {
  const places = [...rooms, ...doors.map((/** @type {string} */ id) => entities.get(id)?.name ?? id)].join(", ") || "The whole house";
  const times = [...windows.map(spokenWindow), until && `until ${when(until)}`];
  return removableRow(name, [spoken(kind), master ? "Master" : places, look && "looks only", ...times].filter(Boolean).join(" · "), "Remove", `${kind}s/${name}`);
}

export async function loadSessions() {
  find("#password").hidden = me.token || /^(household|master)$/.test(me.name);
  show(find("#whoami"), `You are logged in as ${me.name}.`);
  const { sessions = [] } = await call("GET", "sessions");
  find("#session-list").replaceChildren(...sessions.map((/** @type {any} */ { id, name, device, since, current }) =>
    removableRow(current ? "This browser" : device ?? "A device", `${name}, since ${when(since)}`, current ? "" : "End", `sessions/${id}`)));
}

export async function loadLogins() {
  const [{ logins = [] }, { tokens = [] }] = await Promise.all([call("GET", "logins"), call("GET", "tokens")]);
  find("#login-list").replaceChildren(...logins.map((/** @type {any} */ one) => accountRow("login", one)), ...tokens.map((/** @type {any} */ one) => accountRow("token", one)));
  const all = [...entities.values()];
  const ticked = new FormData(find("#new-login"));
  const box = (/** @type {string} */ name, /** @type {string} */ value, /** @type {string} */ label) =>
    make("label", { className: "row" }, label, make("input", { type: "checkbox", role: "switch", name, value, checked: ticked.getAll(name).includes(value) }));
  find("#login-places").replaceChildren(...all.filter(({ lets_in }) => lets_in).map(({ id, name }) => box("door", id, `${name} (door)`)),
    ...roomNames().map((room) => box("room", room, room)));
}

find("#new-login").onsubmit = async (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  const form = new FormData(find("#new-login"));
  const limits = Object.fromEntries(["room", "door"].filter((name) => form.has(name)).map((name) => [name, form.getAll(name)]));
  const refuse = (/** @type {string} */ message) => find("#made-login").replaceChildren(make("p", { className: "error" }, message));
  const kind = String(form.get("kind"));
  if (kind === "tablet" && form.get("may") === "master") return refuse("Anyone can walk up to a tablet, so it cannot be a master.");
  try {
    Object.assign(limits, hours.read());
  } catch ({ message }) {
    return refuse(message);
  }
  const reply = await call("POST", kind === "person" ? "logins" : "tokens", { name: slug(String(form.get("login"))), ...limits, look: form.get("may") === "look", master: form.get("may") === "master" });
  if (!reply.ok) return refuse(reply.message);
  find("#made-login").replaceChildren(...(kind === "tablet" ? await tabletView(reply.token)
    : [make("p", {}, `The ${reply.token ? "token" : "password"} of ${reply.name}, which this page does not show again:`), make("pre", {}, reply.token ?? reply.password)]));
  find("#made-login").scrollIntoView({ block: "center" });
  find("#new-login").reset();
  hours.reset();
  loadLogins();
};

/** @type {(token: string) => Promise<(HTMLElement|string)[]>} */
async function tabletView(token) {
  const link = `${location.origin}/#token=${token}`;
  const { qr } = await call("POST", "qr", { text: link });
  const takeOver = async () => {
    await call("POST", "logout", {});
    await call("POST", "login", { secret: token });
    location.replace("/");
  };
  return [
    make("p", {}, "Scan this with the tablet, or open the link there. It then stays logged in. This page does not show it again."),
    qr ? qrCode(qr, "QR code for the tablet") : "", make("pre", {}, link), make("button", { type: "button", onclick: takeOver }, "This is the tablet"),
  ];
}

find("#password").onsubmit = async (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  const body = Object.fromEntries(new FormData(find("#password")));
  if (!tell(await call("POST", "password", body)).ok) return;
  await call("POST", "login", { name: me.name, secret: body.new });
  location.reload();
};
