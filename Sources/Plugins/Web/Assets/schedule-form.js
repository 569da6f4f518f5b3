// A week on a grid. With thermostats each cell is a temperature, and an automation beside the schedule sets them.
import { call, make, spoken } from "./common.js";
import { entities } from "./house.js";
import { entityInput, flagInput, labelled, listOf, textInput } from "./inputs.js";

/**
 * @typedef {{from: string, to: string, data?: {temperature: number}}} Block
 * @typedef {{levels: ?number[], cells: number[][]}} Week Each day's half hours hold the index of a level. Without levels, 1 is on.
 */

const DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const SLOTS = 48;
const MOST_LEVELS = 5;

/** @type {(slot: number) => string} */
const clock = (slot) => `${String(Math.floor(slot / 2)).padStart(2, "0")}:${slot % 2 ? "30" : "00"}`;

/** @type {(time: unknown) => number} */
const slotOf = (time) => String(time).split(":").reduce((sum, part, index) => sum + Number(part) * [2, 1 / 30, 1 / 1800][index], 0);

/** Null if the grid cannot show the schedule as it is. @type {(value: Record<string, any>) => ?Week} */
function read(value) {
  /** @type {Block[][]} */
  const days = DAYS.map((day) => listOf(value[day]));
  const temperatures = [...new Set(days.flat().map((block) => block?.data?.temperature))].sort((a, b) => a - b);
  const levels = temperatures.length && !temperatures.includes(undefined) ? temperatures : null;
  const fits = (/** @type {Block} */ block) => [block?.from, block?.to].map(slotOf).every(Number.isInteger) && Object.keys(block.data ?? {}).length === (levels ? 1 : 0);
  if (!days.flat().every(fits) || (levels && (levels.length > MOST_LEVELS || levels.some((level) => typeof level !== "number")))) return null;
  const cells = days.map((blocks) => Array.from({ length: SLOTS }, (_, slot) => {
    const block = blocks.find(({ from, to }) => slotOf(from) <= slot && slot < slotOf(to));
    return levels ? levels.indexOf(block?.data.temperature) : Number(!!block);
  }));
  return cells.flat().includes(-1) ? null : { levels, cells };
}

/** @type {(week: Week, value: Record<string, any>) => void} */
function write({ levels, cells }, value) {
  DAYS.forEach((day, index) => {
    const starts = [...cells[index].keys()].filter((slot) => cells[index][slot] !== cells[index][slot - 1]);
    const blocks = starts.map((slot, at) => ({ from: clock(slot), to: clock(starts[at + 1] ?? SLOTS), data: levels ? { temperature: levels[cells[index][slot]] } : undefined }));
    value[day] = blocks.filter((_, at) => levels || cells[index][starts[at]]);
  });
}

/** @type {(name: string, title: string, thermostats: string[]) => object} */
const follower = (name, title, thermostats) => ({
  id: `${name}_heating`, alias: `${title}: set the temperature`,
  triggers: [
    { trigger: "state", entity_id: `schedule.${name}`, attribute: "temperature" }, { trigger: "state", entity_id: thermostats, from: "unavailable" },
    { trigger: "homeassistant", event: "start" },
  ],
  actions: [{
    alias: `set ${thermostats.map((id) => entities.get(id)?.name ?? id).join(" and ")} to the schedule's temperature`,
    action: `${thermostats[0].split(".")[0]}.set_temperature`, target: { entity_id: thermostats }, data: { temperature: `{{ state_attr('schedule.${name}', 'temperature') }}` },
  }],
  mode: "queued",
});

/** The automation that the page has made for this schedule, if it has. @type {(name: ?string) => Promise<?{revision: string, thermostats: string[]}>} */
async function findFollower(name) {
  const sources = (name && (await call("GET", "sources")).sources) ?? [];
  const entity = sources.find((/** @type {any} */ source) => source.key === "automations" && source.name === `${name}_heating`)?.entity;
  const { revision, json } = entity ? await call("GET", `sources/${entity}`) : /** @type {any} */ ({});
  return json ? { revision, thermostats: listOf(listOf(JSON.parse(json).actions)[0]?.target?.entity_id) } : null;
}

/**
 * Days run across, and hours down. A drag paints a rectangle, and the arrow keys go from cell to cell.
 * @type {(week: Week, step: number, brush: () => number, changed: () => void) => HTMLElement}
 */
function grid(week, step, brush, changed) {
  const rows = Array.from({ length: SLOTS / step }, (_, row) => DAYS.map((_, day) => make("button", { type: "button", tabIndex: row + day ? -1 : 0, value: `${day} ${row}` })));
  const draw = () => rows.forEach((buttons, row) => buttons.forEach((button, day) => {
    const level = week.cells[day][row * step];
    const word = week.levels ? `${week.levels[level]}°` : level ? "On" : "Off";
    button.className = `level-${week.levels || !level ? level : 2}`;
    button.textContent = level === week.cells[day][row * step - 1] ? "" : word;
    button.ariaLabel = `${spoken(DAYS[day])} ${clock(row * step)}: ${word}`;
  }));
  const placeOf = (/** @type {any} */ target) => (target?.closest(".week button") ? target.value.split(" ").map(Number) : null);
  const paint = (/** @type {number[]} */ from, /** @type {number[]} */ to, /** @type {number[][]} */ base) => {
    const isBetween = (/** @type {number} */ at, /** @type {number} */ axis) => Math.min(from[axis], to[axis]) <= at && at <= Math.max(from[axis], to[axis]);
    week.cells = base.map((slots, day) => slots.map((level, slot) => (isBetween(day, 0) && isBetween(Math.floor(slot / step), 1) ? brush() : level)));
    draw();
    changed();
  };
  const element = make("div", { className: `week step-${step}`, role: "group", ariaLabel: "The week" }, make("span"), ...DAYS.map((day) => make("small", {}, spoken(day.slice(0, 3)))),
    ...rows.flatMap((buttons, row) => [make("small", {}, (row * step) % 2 ? "" : clock(row * step)), ...buttons]));
  element.onpointerdown = (/** @type {PointerEvent} */ { target }) => {
    const [from, base] = [placeOf(target), week.cells];
    if (!from) return;
    paint(from, from, base);
    element.onpointermove = (/** @type {PointerEvent} */ { clientX, clientY, buttons }) => {
      const to = placeOf(document.elementFromPoint(clientX, clientY));
      if (!buttons) element.onpointermove = null;
      else if (to) paint(from, to, base);
    };
  };
  element.onpointerup = () => (element.onpointermove = /** @type {null} */ (null));
  element.onclick = (/** @type {MouseEvent} */ { target, detail }) => !detail && placeOf(target) && paint(placeOf(target), placeOf(target), week.cells);
  element.onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    const [day, row] = placeOf(event.target);
    const next = move && rows[row + move[1]]?.[day + move[0]];
    if (!next) return;
    event.preventDefault();
    if (event.shiftKey) paint([day, row], placeOf(next), week.cells);
    rows[row][day].tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
  };
  draw();
  return element;
}

/** @type {import("./editor.js").FormMaker} */
export async function makeForm(value, changed, savedName) {
  const week = read(value);
  if (!week) return null;
  const saved = await findFollower(savedName);
  let thermostats = saved?.thermostats ?? [];
  let brush = 1;
  let step = week.cells.some((slots) => slots.some((level, slot) => slot % 2 && level !== slots[slot - 1])) ? 1 : 2;
  const brushes = make("div", { className: "brushes" });
  const place = make("div");
  const store = () => (write(week, value), changed());
  const drawGrid = () => place.replaceChildren(grid(week, step, () => brush, store));

  function drawBrushes() {
    const ranges = thermostats.map((id) => entities.get(id)?.attributes ?? {});
    const min = Math.ceil(Math.max(-50, ...ranges.map(({ min_temp }) => min_temp ?? -50)));
    const max = Math.min(250, ...ranges.map(({ max_temp }) => max_temp ?? 250));
    const labels = week.levels?.map((_, level) => ["Low", "Middle", "High"][level] ?? `Level ${level + 1}`) ?? ["Off", "On"];
    brushes.replaceChildren(...labels.map((label, level) => {
      const onclick = () => [...brushes.querySelectorAll("button")].forEach((button, index) => (button.ariaPressed = String(index === (brush = level))));
      const setLevel = (/** @type {number} */ degrees) => {
        week.levels[level] = degrees;
        drawGrid();
        store();
      };
      return make("div", {}, make("button", { type: "button", className: `level-${week.levels || !level ? level : 2}`, ariaPressed: String(level === brush), onclick }, label),
        week.levels ? textInput(week.levels[level], setLevel, { type: "number", step: 0.5, min, max, required: true, ariaLabel: `${label}, in degrees` }) : "");
    }));
  }

  function setThermostats(/** @type {string[]} */ ids = []) {
    thermostats = ids;
    if (ids.length && !week.levels) {
      const isFahrenheit = entities.get(ids[0]).attributes.max_temp > 70 && ids[0].startsWith("climate.");
      week.levels = ids[0].startsWith("water_heater.") ? [45, 50, 60] : isFahrenheit ? [62, 66, 70] : [17, 19, 21];
      const isEmpty = !week.cells.flat().includes(1);
      week.cells = week.cells.map((slots) => slots.map((isOn, slot) => (isOn || (isEmpty && slot >= 14 && slot < 44) ? 2 : 0)));
      brush = 2;
      drawGrid();
    }
    drawBrushes();
    store();
  }

  // A level that no cell had was not stored, and comes back here.
  if (week.levels?.length === 2 && week.levels[1] - week.levels[0] >= 2) {
    week.levels.splice(1, 0, Math.round(week.levels[0] + week.levels[1]) / 2);
    week.cells = week.cells.map((slots) => slots.map((level) => level * 2));
    brush = 2;
  }
  while (week.levels?.length < 3) week.levels.push(week.levels.at(-1) + 2);
  drawBrushes();
  drawGrid();
  const fits = (/** @type {import("./common.js").Entity} */ { id, actions }, /** @type {string[]} */ [first]) => actions.includes("set_temperature") && id.split(".")[0] === (first ?? id).split(".")[0];
  const halves = flagInput(step === 1, (isOn) => ((step = isOn ? 1 : 2), drawGrid()));
  return {
    element: make("div", { className: "fields" },
      labelled("Name", textInput(value.name, (text) => ((value.name = text), changed()), { required: true, maxLength: 100, name: "alias" })),
      labelled("Thermostats", entityInput(thermostats, setThermostats, { label: "Thermostats", fits, many: true }), "With none, it is only on or off, for automations to follow."),
      labelled("Paint with", brushes, "Tap an hour, or drag across several. To scroll, drag the times at the side."), place, labelled("Half hours", halves)),
    companions(name, isRemoved) {
      const own = { key: "automations", name: `${name}_heating`, revision: saved?.revision };
      if (isRemoved || !thermostats.length) return saved ? [{ ...own, text: null }] : [];
      return thermostats.join() === saved?.thermostats.join() ? [] : [{ ...own, json: JSON.stringify(follower(name, value.name, thermostats)) }];
    },
    // A saved schedule is no news to a trigger, so the thermostats get the present temperature here.
    async afterSaving({ entities: [schedule] }) {
      const { sources = [] } = await call("GET", "sources");
      const entity_id = sources.find((/** @type {any} */ { key, name }) => key === "automations" && `schedule.${name}` === `${schedule}_heating`)?.entity;
      if (entity_id && entities.get(entity_id)?.state !== "off") await call("POST", "services/automation/trigger", { entity_id });
    },
  };
}
