import { call, domains, entities, find, isDoor, make, show, spoken } from "/common.js";
import { clock, doorView, partsOfDoor } from "/doors.js";
import { entityView, groupOf, GROUPS } from "/entities.js";
import { loadPins, offerDoorsAndPeople } from "/manage.js";
import { arrivalView, decisions, exitButtonOf } from "/people.js";

/** @typedef {import("./common.js").Entry} Entry */

/** The hub speaks every 10 s. */
const LONGEST_SILENCE = 25000;

/** @type {import("./common.js").View[]} */
let views = [];
/** @type {Entry[]} */
let journal = [];
/** @type {?EventSource} */
let stream = null;
let [isMaster, isDrawPending, isBuildPending, watchdog] = [false, false, false, 0];

function build() {
  isBuildPending = false;
  const all = [...entities.values()].filter(({ hidden }) => !hidden);
  const doors = all.filter(isDoor).map(({ id }) => id);
  const rules = all.filter(({ attributes, discovered }) => !discovered && Array.isArray(attributes.travellers));
  const drawn = new Set([...doors, ...doors.flatMap(partsOfDoor), ...rules.flatMap(({ id }) => [id, exitButtonOf(id)])]);
  /** @type {(more: import("./common.js").View[]) => HTMLElement[]} */
  const keep = (more) => (views.push(...more), more.map(({ element }) => element));
  views = [];
  find("#doors").replaceChildren(...keep(doors.map(doorView)));
  find("#arrivals").replaceChildren(...keep(rules.flatMap(({ id, attributes }) => [...attributes.travellers.keys()].map((index) => arrivalView(id, index)))));
  find("#groups").replaceChildren(...Object.keys(GROUPS).flatMap((name) => {
    const rows = keep(all.filter((entity) => !drawn.has(entity.id) && groupOf(entity) === name).map(({ id }) => entityView(id)));
    const history = name === "Who is in" ? make("a", { href: "/api/journal.csv?type=check_in", download: "" }, "History as CSV") : "";
    const heading = make("div", { className: "row" }, make("h2", {}, name), history);
    return rows.length ? [make("section", { className: "card" }, heading, make("ul", {}, ...rows))] : [];
  }));
  for (const element of document.querySelectorAll("[data-master]")) element.hidden = !isMaster;
  offerDoorsAndPeople();
  draw();
}

function draw() {
  isDrawPending = false;
  if (isBuildPending) return build();
  for (const view of views) view.update();
}

function drawSoon() {
  if (!isDrawPending) requestAnimationFrame(draw);
  isDrawPending = true;
}

function drawJournal() {
  let day = "";
  find("#timeline").replaceChildren(...journal.slice(-200).reverse().flatMap((entry) => {
    const date = new Date(entry.time);
    const heading = date.toLocaleDateString([], { weekday: "long", day: "numeric", month: "long" });
    const isProblem = /problem|left_open|wrong_pin|lockout|automation/.test(entry.type);
    const row = make("li", { className: isProblem ? "entry problem" : "entry" },
      make("time", { dateTime: entry.time }, date.toLocaleTimeString()), make("span", {}, entry.reason, make("small", {}, spoken(entry.type))));
    return heading === day ? [row] : [make("li", {}, make("h3", {}, (day = heading))), row];
  }));
}

/** @type {(entry: Entry) => void} */
function noteDecision(entry) {
  if (entry.type === "arrival") decisions.set(`${entry.entity} ${entry.by}`, entry);
}

async function loadJournal() {
  const [latest, arrivals] = await Promise.all([call("GET", "journal?last=200"), call("GET", "journal?type=arrival")]);
  journal = latest.entries ?? [];
  arrivals.entries?.forEach(noteDecision);
  drawJournal();
  draw();
}

function route() {
  const links = [...document.querySelectorAll("nav a")];
  const current = links.find((link) => link.hash === location.hash && !link.hidden) ?? links[0];
  for (const link of links) link.ariaCurrent = link === current ? "page" : null;
  for (const page of document.querySelectorAll("[data-page]")) page.hidden = `#${page.dataset.page}` !== current.hash;
  if (current.hash === "#pins") loadPins();
}

/** @type {(hub: {time: string, broker: boolean, problems: string[]}) => void} */
function heardFrom(hub) {
  clock.lead = Date.parse(hub.time) - Date.now();
  const lost = hub.broker ? [] : ["The hub has lost its broker, so the devices behind it are offline."];
  show(find("#banner"), [...lost, ...hub.problems].join(" "));
  find("#app main").inert = false;
  clearTimeout(watchdog);
  watchdog = setTimeout(lose, LONGEST_SILENCE);
}

/** A door that is drawn closed may be open by now, so the page says that it is out of touch. */
function lose() {
  stream?.close();
  show(find("#banner"), "Out of touch with the hub. What you see may be old.");
  find("#app main").inert = true;
  clearTimeout(watchdog);
  watchdog = setTimeout(connect, 2000);
}

async function connect() {
  stream?.close();
  clearTimeout(watchdog);
  const isStranger = (await call("GET", "journal?last=0")).error === "login_required";
  [find("#login").hidden, find("#app").hidden] = [!isStranger, isStranger];
  if (isStranger) return find("[name=secret]").focus();
  stream?.close();
  stream = new EventSource("/api/events");
  stream.onerror = lose;
  /** @type {(name: string, handler: (data: any) => void) => void} */
  const on = (name, handler) => stream.addEventListener(name, (event) => handler(JSON.parse(event.data)));
  on("hub", heardFrom);
  on("state", (state) => {
    entities.clear();
    for (const entity of state.entities) entities.set(entity.id, entity);
    for (const [name, domain] of Object.entries(state.domains)) domains.set(name, domain);
    isMaster = state.role === "master";
    heardFrom(state.hub);
    build();
    route();
    loadJournal();
  });
  on("entity", (entity) => {
    isBuildPending ||= !entities.has(entity.id);
    entities.set(entity.id, entity);
    drawSoon();
  });
  on("gone", ({ id }) => {
    entities.delete(id);
    isBuildPending = true;
    drawSoon();
  });
  on("journal", (entry) => {
    journal = [...journal.slice(-200), entry];
    noteDecision(entry);
    if (entry.type === "pin" && isMaster) loadPins();
    drawJournal();
    drawSoon();
  });
}

find("#login form").onsubmit = async (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  const reply = await call("POST", "login", { secret: find("[name=secret]").value });
  find("#login form").reset();
  show(find("#login .error"), reply.message ?? "");
  if (reply.ok) connect();
};
find("#logout").onclick = async () => {
  await call("POST", "logout", {});
  location.reload();
};
addEventListener("hashchange", route);
// A browser allows six connections to a site, and a phone freezes a page that is out of sight.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) return connect();
  lose();
  clearTimeout(watchdog);
});
setInterval(drawSoon, 500);
connect();
