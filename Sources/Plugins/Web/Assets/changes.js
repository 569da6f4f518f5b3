// The master's starting points for something new, and the last edits, each of which can be undone.
import { chooseBlueprint } from "./blueprints.js";
import { call, find, make, spoken, when } from "./common.js";
import { edit, undo } from "./editor.js";
import { longList } from "./house.js";
import { choice, openSheet, slowButton } from "./sheet.js";

export function chooseWhatToMake() {
  openSheet("Make something new", [
    choice("An automation", "When something happens, do something.", () => edit({ key: "automations", value: { alias: undefined } })),
    choice("From a blueprint", "A ready automation, in which you only fill in the gaps.", chooseBlueprint),
    choice("A scene", "Keep the lights as they are now, and bring them back with a tap.", () => edit({ key: "scene", value: { name: undefined } })),
    choice("A weekly schedule", "The heating's temperatures, or any hours of the week.", () => edit({ key: "schedule", value: { name: undefined } })),
    choice("A script", "Several steps behind one button.", () => edit({ key: "script", value: { alias: undefined, sequence: [] } })),
  ]);
}

export async function showChanges() {
  const { edits = [] } = await call("GET", "edits");
  const row = (/** @type {{id: number, time: string, by: string, summary: string, can_undo: boolean}} */ { id, time, by, summary, can_undo }) =>
    make("li", { className: "row" }, make("span", {}, spoken(summary), make("small", {}, `${by} · ${when(time)}`)),
      can_undo ? Object.assign(slowButton("Undo", () => undo(id), "quiet"), { ariaLabel: `Undo: ${summary}` }) : "");
  find("#changes ul").replaceWith(edits.length ? longList(edits, row, 5) : make("ul", {}, make("li", { className: "muted" }, "Nothing has been made on the page yet.")));
}
