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

find("form").onsubmit = async (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  const command = event.submitter?.getAttribute("value") ?? "OPEN";
  const reply = await call("POST", "keypad", { pin: pin.value, command, door });
  pin.value = "";
  const done = command === "OPEN" ? "The door has been told to open." : "The door has been told to close.";
  const text = reply.error === "malformed" ? "A PIN has 5 to 12 digits." : reply.message ?? done;
  find("[role=alert]").className = reply.ok ? "" : "error";
  show(find("[role=alert]"), text);
};
