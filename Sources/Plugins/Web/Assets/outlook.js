// What lies ahead: a weather's forecast, and a calendar's next events.
import { call, make, when } from "./common.js";
import { follow } from "./house.js";
import { amount, conditionInWords } from "./words.js";

/** @typedef {import("./common.js").Entity} Entity */

/** @type {(entity: Entity, most: number) => Promise<(HTMLElement|string)[]>} */
async function forecastRows({ id, attributes }, most) {
  const { forecast = [] } = await call("GET", `forecasts/${id}`);
  const rows = forecast.slice(0, most).map((/** @type {Record<string, any>} */ { datetime, condition, templow, temperature, precipitation }) => make("li", { className: "row" },
    make("span", {}, new Date(datetime).toLocaleDateString([], { weekday: "long" }),
      make("small", {}, [condition && conditionInWords(condition), precipitation && amount(String(precipitation), attributes.precipitation_unit)].filter(Boolean).join(" · "))),
    `${Math.round(templow)}° to ${Math.round(temperature)}°`));
  return [...rows, rows.length ? make("li", {}, make("small", {}, make("a", { href: "https://api.met.no/doc/License", rel: "noreferrer" }, attributes.attribution))) : ""];
}

/** @type {(entity: Entity, most: number) => Promise<HTMLElement[]>} */
async function eventRows({ id }, most) {
  const { events = [] } = await call("GET", `calendars/${id}`);
  return events.slice(0, most).map((/** @type {Record<string, string>} */ { start, summary, location }) => make("li", { className: "row" },
    make("span", {}, summary, make("small", {}, [start.includes("T") ? when(start) : new Date(`${start}T12:00`).toLocaleDateString([], { dateStyle: "full" }), location].filter(Boolean).join(" · ")))));
}

/** A list that follows its entity. @type {(entity: Entity, most?: number) => HTMLElement|string} */
export function outlookView({ id }, most = 8) {
  const load = { weather: forecastRows, calendar: eventRows }[id.split(".")[0]];
  const list = make("ul");
  return load ? follow(id, list, async (entity) => list.replaceChildren(...await load(entity, most))) : "";
}
