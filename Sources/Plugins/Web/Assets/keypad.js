import { call, find, make, show } from "/common.js";

/** @type {HTMLInputElement} */
const pin = find("#pin");
const door = new URLSearchParams(location.search).get("door") ?? undefined;

/** @type {(label: string, press: () => string, name?: string) => HTMLElement} */
const key = (label, press, name) =>
  make("button", { type: "button", ariaLabel: name, onclick: () => (pin.value = press().slice(0, 12)) }, label);

/** @type {(digit: string) => HTMLElement} */
const digitKey = (digit) => key(digit, () => pin.value + digit);

find(".keys").append(
  ...[..."123456789"].map(digitKey),
  key("C", () => "", "Clear"), digitKey("0"), key("←", () => pin.value.slice(0, -1), "Delete"),
);

let forgetting = 0;

/** A PIN for several doors gets a button for each. @type {(digits: string, command: string, door?: string) => Promise<void>} */
async function send(digits, command, door) {
  const reply = await call("POST", "keypad", { pin: digits, command, door, ask: true });
  pin.value = "";
  const verb = command === "OPEN" ? "Open" : "Close";
  const offer = (/** @type {{door: string, name: string}[]} */ doors) => {
    find("#which").replaceChildren(...doors.map(({ door, name }) => make("button", { type: "button", className: "primary", onclick: () => send(digits, command, door) }, `${verb} ${name}`)));
    find("#both").hidden = doors.length > 0;
  };
  offer(reply.doors ?? []);
  find("#which button")?.focus();
  // The buttons hold the PIN, so they do not wait for whoever comes next.
  clearTimeout(forgetting);
  forgetting = setTimeout(() => (offer([]), show(find("[role=alert]"), "")), 20000);
  const done = command === "OPEN" ? "The door has been told to open." : "The door has been told to close.";
  const text = reply.error === "malformed" ? "A PIN has 5 to 12 digits." : reply.message ?? done;
  find("[role=alert]").className = reply.ok || reply.doors ? "" : "error";
  show(find("[role=alert]"), text);
}

find("form").onsubmit = (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  send(pin.value, event.submitter?.getAttribute("value") ?? "OPEN", door);
};
