// The page History, which plots several entities together for any dates.
import { compared, plot, SPANS } from "./chart.js";
import { find, make } from "./common.js";
import { entities } from "./house.js";
import { entityInput } from "./inputs.js";

/** As many as there are colours. */
const MOST = 8;

let span = SPANS.Day;
/** @type {HTMLInputElement[]} */
const days = [find("#history-from"), find("#history-until")];

function load() {
  localStorage.setItem("compared", JSON.stringify(compared.ids));
  for (const button of buttons) button.ariaPressed = String(button.value === span && !days[0].value);
  const ends = days.map(({ value }) => value).filter(Boolean).sort();
  plot(find("#history .plot"), compared.ids.map((id) => entities.get(id)), days[0].value ? `since=${ends[0]}${ends[1] ? `&until=${ends[1]}` : ""}` : `since=${span}`);
}

function choose(/** @type {string} */ value) {
  span = value;
  for (const day of days) day.value = "";
  load();
}

const buttons = Object.entries(SPANS).map(([label, value]) => make("button", { value, onclick: () => choose(value) }, label));
find("#history .spans").append(...buttons);
for (const day of days) day.onchange = load;

export function showHistory() {
  compared.ids = compared.ids.filter((id) => entities.has(id));
  const set = (/** @type {string[]} */ ids = []) => ((compared.ids = ids), load());
  find("#history-entities").replaceChildren(entityInput(compared.ids, set, { label: "What to plot", many: true, fits: ({ secret }, chosen) => !secret && chosen.length < MOST }));
  load();
}
