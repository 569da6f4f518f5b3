// Logs in, follows the hub's events, and shows the page that the address names.
import { drawAutomations, loadLastRuns, loadSources } from "/automations.js";
import { call, find, show } from "/common.js";
import { openDetail } from "/detail.js";
import { clock } from "/doors.js";
import { drawHome, search, summarise } from "/home.js";
import { domains, endWaiting, entities, forgetUndrawn, hasWholeHouse, me, redraw } from "/house.js";
import { addToJournal, loadDecisions, loadJournal } from "/journal.js";

/** The hub speaks every 10 s. */
const LONGEST_SILENCE = 25000;
/** What of an entity decides where and how it is drawn. */
const SHAPE = ["name", "area", "device", "device_class", "hidden", "category", "actions", "traits", "range"];

/** What only some people need is fetched when they first do, so that Home is there sooner. @type {(path: string, name: string) => () => Promise<void>} */
const from = (path, name) => async () => (await import(path))[name]();

/** What to do when a page comes into view. @type {Record<string, (() => void)[]>} */
const ON_SHOW = {
  automations: [drawAutomations, loadLastRuns, loadSources], journal: [loadJournal], devices: [from("/devices.js", "showDevices")],
  energy: [from("/energy.js", "showEnergy")], history: [from("/history.js", "showHistory")],
  people: [from("/household.js", "showHousehold"), from("/manage.js", "showPins"), from("/logins.js", "loadLogins")],
  setup: [from("/logins.js", "loadSessions"), from("/fence.js", "loadFence"), from("/homekit.js", "loadHomeKit"), () => me.role === "master" && from("/changes.js", "showChanges")()],
};

/** @type {?EventSource} */
let stream = null;
/** @type {Set<string>} */
const changed = new Set();
let isEdited = false;
let [page, isSheetFromPage, isReshaped, isSummaryOld, watchdog, seconds] = ["", false, false, false, 0, 0];

/** @type {(id: string) => void} */
function noteChange(id) {
  if (!changed.size) requestAnimationFrame(() => changed.forEach((id) => changed.delete(id) && redraw(id)));
  changed.add(id);
  endWaiting(id);
  isSummaryOld = true;
}

function showPage() {
  const text = find("#search").value.trim();
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${page}` && !text ? "page" : null;
  for (const element of document.querySelectorAll("[data-page]")) element.hidden = element.dataset.page !== (text ? "search" : page);
  if (text) search(text);
  else for (const load of ON_SHOW[page] ?? []) load();
}

function route() {
  const name = location.hash.slice(1);
  const wanted = [...document.querySelectorAll("nav a")].some((link) => link.hash === location.hash && !link.hidden) ? name : "home";
  const [isSheet, wasSheet] = [entities.has(name), find("#detail").open];
  if (isSheet) openDetail(name);
  else find("#detail").close();
  if (page && (isSheet || (wasSheet && wanted === page))) return;
  [page, find("#search").value] = [wanted, ""];
  showPage();
}

/** @type {(hub: {time: string, broker: boolean, problems: string[]}) => void} */
function heardFrom(hub) {
  clock.lead = Date.parse(hub.time) - Date.now();
  const lost = hub.broker ? [] : ["The hub has lost its broker, so the devices behind it are offline."];
  show(find("#banner"), [...lost, ...hub.problems].join(" "));
  find("#app main").inert = find("#detail .content").inert = false;
  clearTimeout(watchdog);
  watchdog = setTimeout(lose, LONGEST_SILENCE);
}

/** A door that is drawn closed may be open by now, so the page says that it is out of touch. */
function pause() {
  stream?.close();
  clearTimeout(watchdog);
  show(find("#banner"), "Out of touch with the hub. What you see may be old.");
  find("#app main").inert = find("#detail .content").inert = true;
}

async function lose() {
  pause();
  const { error, message } = await call("GET", "journal?last=0");
  const isStranger = error === "login_required" || error === "outside_hours";
  [find("#login").hidden, find("#app").hidden] = [!isStranger, isStranger];
  if (!isStranger) return void (watchdog = setTimeout(connect, 2000));
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  if (error === "login_required") return find("#login input").focus();
  // The session is still good, so the page comes back by itself when the login's hours begin.
  show(find("#login .error"), message);
  watchdog = setTimeout(connect, 30000);
}

/** @type {(state: Record<string, any>) => void} */
function takeState({ entities: all, domains: known, hub, ...login }) {
  entities.clear();
  for (const entity of all) entities.set(entity.id, entity);
  for (const [name, domain] of Object.entries(known)) domains.set(name, domain);
  Object.assign(me, login);
  [find("#login").hidden, find("#app").hidden] = [true, false];
  for (const element of document.querySelectorAll("[data-master]")) element.hidden = me.role !== "master";
  find("nav [href='#automations']").hidden = !hasWholeHouse();
  find("nav [href='#devices']").hidden ||= !me.routes.includes("devices");
  find("nav [href='#energy']").hidden = !me.routes.includes("energy") || !hasWholeHouse();
  find("nav [href='#history']").hidden = !me.routes.includes("history");
  if (me.token) renewSession();
  heardFrom(hub);
  drawHome();
  if (page) showPage();
  route();
  loadDecisions();
  dispatchEvent(new Event("hubstate"));
}

/** A wall tablet stays logged in for as long as it is used. */
function renewSession() {
  if (Date.now() - Number(localStorage.getItem("renewed")) < 864e5) return;
  localStorage.setItem("renewed", String(Date.now()));
  call("POST", "sessions", {});
}

/** A tablet's link has its token after the `#`, which no server or proxy sees. */
async function begin() {
  const token = location.hash.match(/^#token=(.*)/)?.[1];
  if (token) {
    history.replaceState(null, "", "/");
    show(find("#login .error"), (await call("POST", "login", { secret: token })).message ?? "");
  }
  connect();
}

function connect() {
  stream?.close();
  clearTimeout(watchdog);
  stream = new EventSource("/api/events?brief");
  stream.onerror = lose;
  /** @type {(name: string, handler: (data: any) => void) => void} */
  const on = (name, handler) => stream.addEventListener(name, (event) => handler(JSON.parse(event.data)));
  on("hub", heardFrom);
  on("state", takeState);
  on("favourites", (ids) => { me.favourites = ids; });
  on("change", ([id, state]) => {
    Object.assign(entities.get(id) ?? {}, { state });
    noteChange(id);
  });
  on("entity", (entity) => {
    const old = entities.get(entity.id);
    isReshaped ||= !old || SHAPE.some((key) => String(old[key]) !== String(entity[key])) || String(old.attributes.options) !== String(entity.attributes.options);
    entities.set(entity.id, Object.assign(old ?? {}, entity));
    noteChange(entity.id);
  });
  on("gone", ({ id }) => {
    entities.delete(id);
    isReshaped = true;
  });
  on("journal", (entry) => {
    addToJournal(entry);
    if (entry.type === "pin" && page === "people") from("/manage.js", "loadPins")();
    isEdited ||= entry.type === "setting";
  });
}

function eachSecond() {
  if (document.hidden || find("#app").hidden) return;
  if (isReshaped) drawHome();
  else if (isSummaryOld) summarise();
  const followsHouse = page === "automations" || page === "devices";
  if ((isReshaped && find("#search").value.trim()) || (isEdited && page === "setup") || ((isReshaped || isEdited) && followsHouse)) showPage();
  [isReshaped, isSummaryOld, isEdited, seconds] = [false, false, false, seconds + 1];
  if (me.token && seconds % 3600 === 0) renewSession();
  if (seconds % 5 === 0 && page === "automations") loadLastRuns();
  if (seconds % 30 === 0) forgetUndrawn();
}

find("#login form").onsubmit = async (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  const reply = await call("POST", "login", { name: find("[name=user]").value, secret: find("[name=secret]").value });
  find("[name=secret]").value = "";
  show(find("#login .error"), reply.message ?? "");
  if (reply.ok) connect();
};
find("#logout").onclick = async () => {
  await call("POST", "logout", {});
  location.replace("/");
};
find("#arrange").onclick = from("/arrange.js", "arrangeHome");
find("#make").onclick = from("/changes.js", "chooseWhatToMake");
find("#search").oninput = showPage;
find("nav").onclick = () => {
  find("#search").value = "";
  showPage();
};
find("#detail").onclick = (/** @type {Event} */ { target }) => void (target.matches("dialog, #close") && find("#detail").close());
find("#detail").onclose = () => {
  if (!entities.has(location.hash.slice(1)) || find("#detail").open) return;
  if (isSheetFromPage) history.back();
  else history.replaceState(null, "", `#${page}`);
};
addEventListener("hashchange", () => {
  if (location.hash.startsWith("#token=")) return void begin();
  isSheetFromPage = true;
  route();
});
// A browser allows six connections to a site, and a phone freezes a page that is out of sight.
document.addEventListener("visibilitychange", () => (document.hidden ? pause() : connect()));
setInterval(eachSecond, 1000);
setInterval(() => document.querySelectorAll(".door").forEach((door) => redraw(door.dataset.id)), 500);
begin();
