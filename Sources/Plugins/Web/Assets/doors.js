import { find, make, show, spoken } from "/common.js";
import { command, entities, follow, mayCommand } from "/house.js";

/** How far the hub's clock is ahead of this one, in milliseconds. */
export const clock = { lead: 0 };

/** @type {(seconds: number) => string} */
const length = (seconds) => (seconds === 0 ? "Never" : seconds % 60 ? `${seconds} s` : `${seconds / 60} min`);

/** @type {(door: import("./common.js").Entity) => string} */
function countdown({ attributes }) {
  if (!attributes.closes_at) return attributes.warning ? "Warning: it is about to move" : "";
  const seconds = Math.max(0, Math.round((Date.parse(attributes.closes_at) - Date.now() - clock.lead) / 1000));
  const time = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  return `${attributes.warning ? "Warning: closes" : "Closes"} in ${time}`;
}

/** @type {(id: string) => string[]} */
export const partsOfDoor = (id) => [`switch.${id.split(".")[1]}_hold`, `number.${id.split(".")[1]}_auto_close`];

/** Home leaves out the timer, which only the door's own sheet has. @type {(id: string, isWhole?: boolean) => HTMLElement} */
export function doorView(id, isWhole = false) {
  const element = find("#door").content.firstElementChild.cloneNode(true);
  const [holdID, delayID] = partsOfDoor(id);
  const [hold, delay] = [find(".hold", element), find("select", element)];
  const button = (/** @type {string} */ word) => find(`[data-command=${word}]`, element);
  for (const word of ["OPEN", "CLOSE", "TOGGLE"]) button(word).onclick = () => command(id, word);
  hold.onclick = (/** @type {Event} */ event) => {
    event.preventDefault();
    command(holdID, entities.get(holdID).state === "on" ? "OFF" : "ON");
  };
  const isAllowed = mayCommand(entities.get(id));
  [element.dataset.id, find("h2 a", element).href, find(".buttons", element).hidden] = [id, `#${id}`, !isAllowed];
  delay.parentElement.hidden = !isAllowed || !entities.has(delayID) || !isWhole;
  delay.onchange = async () => {
    if (!(await command(delayID, delay.value)).ok) delay.value = delay.dataset.shown;
  };

  function update() {
    const door = entities.get(id);
    if (!door) return;
    const { warning, assumed, notice, travel } = door.attributes;
    element.dataset.state = door.state;
    element.classList.toggle("warning", warning === true);
    element.style.setProperty("--travel", `${travel ?? 15}s`);
    show(find("h2 a", element), door.name);
    find("h2", element).hidden = isWhole;
    const state = spoken(door.state) + (assumed ? " (assumed)" : "");
    show(find(".state", element), state + (warning ? ", warning" : ""));
    show(find(".countdown", element), countdown(door));
    show(find(".notice", element), notice ?? "");
    button("TOGGLE").hidden = door.state !== "unknown";
    button("OPEN").hidden = button("CLOSE").hidden = door.state === "unknown";
    button("OPEN").classList.toggle("primary", door.state.startsWith("clos"));
    button("CLOSE").classList.toggle("primary", door.state.startsWith("open"));
    hold.checked = entities.get(holdID)?.state === "on";
    hold.parentElement.hidden = !isAllowed || !entities.has(holdID) || (door.state === "closed" && !hold.checked);

    const seconds = Number(entities.get(delayID)?.state) || 0;
    if (delay.dataset.shown === String(seconds)) return;
    const choices = [...new Set([0, 30, 60, 120, 300, 600, 1800, seconds])].sort((a, b) => a - b);
    delay.replaceChildren(...choices.map((value) => make("option", { value }, length(value))));
    delay.value = delay.dataset.shown = String(seconds);
  }
  for (const part of [holdID, delayID]) follow(part, element, update);
  return follow(id, element, update);
}
