// The form for a scene: some entities, each as it is at the moment when it is chosen.
import { call, make, show, spoken } from "./common.js";
import { entities } from "./house.js";
import { choiceInput, entityInput, labelled, roomNames, textInput } from "./inputs.js";
import { slowButton } from "./sheet.js";

/** @type {(setting: any) => string} */
function inWords(setting) {
  const { state = setting, brightness, current_position, temperature } = Object(setting);
  const percent = brightness == null ? current_position : Math.round(brightness / 2.55);
  return [spoken(String(state)), percent != null && `${percent}%`, temperature != null && `${temperature}°`].filter(Boolean).join(" · ");
}

/** @type {(room: string|undefined) => string[]} */
const lightsIn = (room) => [...entities.values()].filter(({ id, area, hidden, category }) => id.startsWith("light.") && !hidden && !category && (room ? area === room : area)).map(({ id }) => id);

/** @type {import("./editor.js").FormMaker} */
export async function makeForm(value, changed) {
  value.entities ??= {};
  const list = make("ul");
  const status = make("p", { className: "note", role: "status" });
  const adder = make("div");

  function draw() {
    const ids = Object.keys(value.entities);
    list.replaceChildren(...ids.map((id) => {
      const name = entities.get(id)?.name ?? id;
      const onclick = () => {
        delete value.entities[id];
        draw();
        changed();
      };
      return make("li", { className: "row" }, make("span", {}, name, make("small", {}, inWords(value.entities[id]))), make("button", { type: "button", className: "square", ariaLabel: `Take out ${name}`, onclick }, "✕"));
    }));
    const fits = (/** @type {import("./common.js").Entity} */ { id, actions, lets_in }) => !ids.includes(id) && actions.length > 0 && !lets_in && !/^(scene|script|automation|button|input_button)\./.test(id);
    adder.replaceChildren(labelled("Add something else", entityInput(undefined, (id) => capture([id]), { label: "A light, or something else", fits, required: !ids.length })));
    again.hidden = !ids.length;
  }

  async function capture(/** @type {string[]} */ ids) {
    const reply = await call("POST", "snapshot", { entities: ids });
    show(status, reply.message ?? reply.left_out.slice(0, 5).join(" "));
    Object.assign(value.entities, reply.entities);
    draw();
    changed();
  }

  const again = slowButton("Take them as they are now", () => capture(Object.keys(value.entities)));
  const rooms = choiceInput(undefined, [...roomNames().filter((room) => lightsIn(room).length).map((room) => /** @type {[string, string]} */ ([`in ${room}`, room])), ["all", "All that are in a room"]], async (chosen) => {
    if (chosen) await capture(lightsIn(chosen.slice(3) || undefined));
    rooms.value = "";
  }, "Choose a room…");
  rooms.name = "room";
  draw();
  const name = textInput(value.name, (text) => ((value.name = text), changed()), { required: true, maxLength: 100, name: "alias" });
  return { element: make("div", { className: "fields" }, labelled("Name", name), labelled("Add the lights, as they are now, of", rooms), list, status, adder, again) };
}
