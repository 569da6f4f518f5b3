// Lets each login order the cards and the favourites of its own Home.
import { call, find, make, show, tell } from "./common.js";
import { cardsOfHome, drawHome } from "./home.js";
import { entities, me } from "./house.js";
import { entityInput, flagInput, labelled } from "./inputs.js";
import { closeSheet, openSheet, slowButton } from "./sheet.js";

/**
 * A list whose items move up and down. It changes `items` in place.
 * @type {<T>(items: T[], nameOf: (item: T) => string, control: (item: T, draw: () => void) => HTMLElement|string) => {element: HTMLElement, draw: () => void}}
 */
function movableList(items, nameOf, control) {
  const element = make("ol", { className: "movable" });
  const draw = () => element.replaceChildren(...items.map((item, index) => {
    const mover = (/** @type {string} */ word, /** @type {string} */ sign, /** @type {number} */ to) => make("button", {
      type: "button", className: "square", name: word, ariaLabel: `Move ${nameOf(item)} ${word}`,
      onclick() {
        const place = Math.min(Math.max(to, 0), items.length - 1);
        items.splice(place, 0, ...items.splice(index, 1));
        draw();
        find(`[name="${word}"]`, element.children[place]).focus();
      },
    }, sign);
    return make("li", { className: "row" }, make("span", {}, nameOf(item)), mover("to the top", "⤒", 0), mover("up", "↑", index - 1), mover("down", "↓", index + 1), control(item, draw));
  }));
  draw();
  return { element, draw };
}

export function arrangeHome() {
  const cards = cardsOfHome();
  const hidden = new Set(me.cards.hidden);
  const favourites = [...me.favourites];
  const nameOf = (/** @type {string} */ id) => entities.get(id)?.name ?? id;
  const cardList = movableList(cards, ({ title }) => title, ({ id, title }) => Object.assign(
    flagInput(!hidden.has(id), (isShown) => (isShown ? hidden.delete(id) : hidden.add(id))), { ariaLabel: `Show ${title}`, disabled: id === "attention" }));
  const favouriteList = movableList(favourites, nameOf, (id, draw) =>
    make("button", { type: "button", className: "square", ariaLabel: `Take out ${nameOf(id)}`, onclick: () => (favourites.splice(favourites.indexOf(id), 1), draw()) }, "✕"));
  const adder = make("div");
  const drawAdder = () => adder.replaceChildren(labelled("Add a favourite", entityInput(undefined, (id) => {
    favourites.push(id);
    favouriteList.draw();
    drawAdder();
    find("button", adder).focus();
  }, { label: "Add a favourite", fits: ({ id }) => !favourites.includes(id) })));
  drawAdder();
  const status = make("p", { className: "error", role: "alert" });
  async function save() {
    const arranged = { order: cards.map(({ id }) => id), hidden: [...hidden] };
    const reply = await call("POST", "home", { ...arranged, favourites });
    if (!reply.ok) return show(status, reply.message);
    Object.assign(me, { cards: arranged, favourites });
    closeSheet();
    drawHome();
    tell({ ok: true, message: `Saved for ${me.name}.` });
  }
  openSheet("Arrange your Home", [
    make("h3", {}, "Favourites"), favouriteList.element, adder, make("h3", {}, "Cards"), cardList.element, status,
    make("div", { className: "buttons footer" }, slowButton("Save", save, "primary")),
  ]);
}
