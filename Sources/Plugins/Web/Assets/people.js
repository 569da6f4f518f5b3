import { make, show, spoken, when } from "/common.js";
import { entities, follow } from "/house.js";

/**
 * The last decision of each arrival rule for each person, by "ENTITY PERSON".
 * @type {Map<string, import("./common.js").Entry>}
 */
export const decisions = new Map();

const LAMPS = [["at_home", "At home"], ["at_garage", "At the garage"], ["ready", "Ready to open"]];

/** @type {(id: string) => string} */
export const exitButtonOf = (id) => `button.${id.split(".")[1].replace(/_ready$/, "_simulate_exit")}`;

/** @type {(id: string, index: number) => HTMLElement} */
export function arrivalView(id, index) {
  const { name, person } = entities.get(id).attributes.travellers[index];
  const lamps = LAMPS.map(([, label]) => make("li", {}, label, make("span", { className: "unseen" })));
  const [why, decision] = [make("p"), make("p", { className: "muted" })];
  const title = make("h2", {}, make("a", { href: `#${id}` }, `${spoken(person)}'s arrival${name === person ? "" : ` (${name})`}`));
  const element = make("article", { className: "card arrival" }, title, make("ul", { className: "lamps" }, ...lamps), why, decision);

  function update() {
    const traveller = entities.get(id).attributes.travellers[index];
    LAMPS.forEach(([key], lamp) => {
      const word = traveller[key] === "unknown" ? "unknown" : traveller[key] ? "yes" : "no";
      lamps[lamp].dataset.lit = word;
      show(lamps[lamp].lastChild, `: ${word}`);
    });
    show(why, traveller.why);
    const last = decisions.get(`${id} ${person}`);
    show(decision, last ? `${when(last.time)} · ${last.reason}` : "");
  }
  return follow(id, element, update);
}
