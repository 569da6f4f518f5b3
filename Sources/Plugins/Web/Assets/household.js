// The people of the house: adding one, with their phone and their notifications.
import { call, find, make, qrCode, show, spoken } from "./common.js";
import { reasonOf, revisionOf, save, tellOfSave } from "./editor.js";
import { byName, entities } from "./house.js";
import { choiceInput, flagInput, labelled, randomWord, slug } from "./inputs.js";
import { ask, closeSheet, offerToTakeLogin, openSheet, slowButton } from "./sheet.js";
import { reading } from "./words.js";

/** @typedef {{name: string, person: ?string, waiting: number, problem: ?string}} Notifier */

/** @type {(milliseconds: number) => Promise<void>} */
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @type {() => Promise<Notifier[]>} */
const loadNotifiers = async () => (await call("GET", "notifiers")).notifiers ?? [];

/** Sends a test, and says what has become of it. @type {(name: string) => HTMLElement} */
function testView(name) {
  const status = make("p", { role: "status" });
  async function send() {
    const sent = await call("POST", `notifiers/${name}`, {});
    show(status, sent.message ?? "Sending…");
    for (let tries = 0; sent.ok && tries < 30; tries++) {
      await pause(500);
      const { waiting, problem } = (await loadNotifiers()).find((notifier) => notifier.name === name) ?? { waiting: 1, problem: "the hub does not answer" };
      show(status, problem ? `It has not got through: ${problem}.` : waiting ? "Sending…" : "The server has taken it, so it should be on the phone now.");
      if (!waiting || (problem && tries > 4)) return;
    }
  }
  return make("div", { className: "fields" }, slowButton("Send a test", send), status);
}

/** @type {(person: string) => HTMLElement} */
function phoneView(person) {
  const place = make("div", { className: "fields", ariaLive: "polite" });
  /** @returns {Promise<void>} */
  async function showCode(renew = false) {
    const reply = await call("POST", `phones/${person}`, { renew });
    if (reply.error === "duplicate" && await ask("A new code signs out the phone that has the old one. Go on?", "Go on")) return void await showCode(true);
    place.replaceChildren(...(reply.ok
      ? [qrCode(reply.qr, `QR code for ${person}`), ...reply.notes.map((/** @type {string} */ note) => make("small", {}, note)), make("a", { href: reply.link }, "This is the phone: open OwnTracks")]
      : [make("p", { className: "error" }, reply.message)]));
  }
  place.append(make("small", {}, "The OwnTracks app tells the hub who is home. One code sets it up whole."), slowButton("Show the phone's code", showCode));
  return place;
}

/** The address of a new ntfy topic, whose name is its only secret. */
const topicInput = () => make("input", { type: "url", name: "ntfy", required: true, value: `https://ntfy.sh/hubd-${randomWord(20)}`, autocomplete: "off" });
const TOPIC_HINT = "Notifications go through this server to the ntfy app. ntfy.sh is run by others, and can read them.";

/** @type {(person: string, address: string, revision?: string) => import("./editor.js").Edit} */
const notifierOf = (person, address, revision) => ({ key: "notify", name: person, revision, json: JSON.stringify({ ntfy: address.trim(), person }) });

/** Saves, and waits until the hub has started afresh with it. @type {(edits: import("./editor.js").Edit[], status: HTMLElement) => Promise<boolean>} */
async function saveAndWait(edits, status) {
  const reply = await save(edits);
  show(status, reply.ok ? "The hub is starting afresh. It waits for a door that is moving." : reasonOf(reply));
  if (reply.waiting) await new Promise((resolve) => addEventListener("hubstate", resolve, { once: true }));
  return reply.ok;
}

/** @type {(person: string, news?: {address?: string, login?: import("./common.js").Reply}) => Promise<void>} */
async function openPerson(person, { address, login } = {}) {
  const [notifiers, revision, ownNotifier] = await Promise.all([loadNotifiers(), revisionOf("people", person), revisionOf("notify", person)]);
  const title = entities.get(`person.${person}`)?.name ?? spoken(person);
  const own = notifiers.filter((notifier) => notifier.person === person);
  const status = make("p", { className: "note", role: "status" });
  const topic = topicInput();
  const addNotifier = async () => topic.reportValidity() && await saveAndWait([notifierOf(person, topic.value, ownNotifier)], status) && openPerson(person, { address: topic.value });
  const subscription = address ? [
    make("small", {}, "In the ntfy app, subscribe to this topic. The page does not show it again."), make("pre", {}, address),
    qrCode((await call("POST", "qr", { text: address })).qr ?? [], "QR code of the topic"),
  ] : [];
  const adding = make("details", {}, make("summary", {}, own.length ? "Use another topic…" : "Add notifications…"), make("div", { className: "fields" }, labelled("ntfy topic", topic, TOPIC_HINT), slowButton("Save", addNotifier)));
  async function remove() {
    if (!await ask(`Remove ${title}, with their phone and their notifications? A PIN of theirs stays.`, "Remove")) return;
    await offerToTakeLogin(person);
    const reply = await save([...(ownNotifier ? [{ key: "notify", name: person, revision: ownNotifier, text: /** @type {null} */ (null) }] : []), { key: "people", name: person, revision, text: null }]);
    if (!reply.ok) return show(status, reasonOf(reply));
    closeSheet();
    tellOfSave(reply, "Removed.");
  }
  openSheet(title, [
    ...(login ? [make("h3", {}, "Login"), make("p", { className: login.ok ? "" : "error" }, login.message ?? `The name is ${login.name}. The page does not show this password again:`), login.ok ? make("pre", {}, login.password) : ""] : []),
    make("h3", {}, "Phone"), phoneView(person), revision ? make("small", {}, "The garage opens for someone's arrival only if a rule in the configuration names them.") : "",
    make("h3", {}, "Notifications"), ...subscription, ...own.map(({ name }) => testView(name)), !address && (ownNotifier || !own.length) ? adding : "",
    status, revision ? slowButton("Remove this person", remove, "quiet danger") : "",
  ]);
}

function addPerson() {
  const name = make("input", { name: "person", required: true, maxLength: 40, autocomplete: "off" });
  const topic = topicInput();
  const topicField = labelled("ntfy topic", topic, TOPIC_HINT);
  // The proposed server is run by others, so nothing goes there unless someone asks for it.
  topicField.hidden = topic.disabled = true;
  const wantsNotices = flagInput(false, (isOn) => (topicField.hidden = topic.disabled = !isOn));
  const may = choiceInput(undefined, [["use", "Can use the whole house"], ["master", "Can also change it, as you do"]], () => {}, "None, or a limited one later");
  const status = make("p", { className: "note", role: "status" });
  const form = make("form", { className: "fields", onsubmit: (/** @type {Event} */ event) => event.preventDefault() },
    labelled("Name", name), labelled("Notifications", wantsNotices), topicField, labelled("A login to this page", may));
  async function add() {
    name.value = name.value.trim();
    const person = slug(name.value) || `person_${randomWord(4)}`;
    if (!form.reportValidity()) return;
    if (entities.has(`person.${person}`)) return show(status, "Someone has that name already.");
    const edits = [{ key: "people", name: person, json: JSON.stringify({ name: name.value, password: randomWord(28) }) }, ...(wantsNotices.checked ? [notifierOf(person, topic.value)] : [])];
    if (!await saveAndWait(edits, status)) return;
    const login = may.value ? await call("POST", "logins", { name: person, master: may.value === "master" }) : undefined;
    await openPerson(person, { address: wantsNotices.checked ? topic.value : undefined, login });
  }
  openSheet("A new person", [form, status, make("div", { className: "buttons footer" }, slowButton("Add", add, "primary"))], () => name.value !== "");
}

export async function showHousehold() {
  const people = [...entities.values()].filter(({ id, discovered }) => id.startsWith("person.") && !discovered).sort(byName);
  const row = (/** @type {string} */ title, /** @type {string} */ detail, /** @type {() => unknown} */ onclick) =>
    make("li", { className: "row" }, make("span", {}, title, make("small", {}, detail)), make("button", { className: "quiet", ariaLabel: `Set up ${title}`, onclick }, "Set up"));
  find("#add-person").onclick = addPerson;
  const shared = (await loadNotifiers()).filter(({ person }) => !person);
  find("#person-list").replaceChildren(...people.map((person) => row(person.name, reading(person), () => openPerson(person.id.split(".")[1]))),
    ...shared.map(({ name, problem }) => row(spoken(name), problem ? `Does not get through: ${problem}` : "The household's notifications", () => openSheet(spoken(name), [testView(name)]))));
}
