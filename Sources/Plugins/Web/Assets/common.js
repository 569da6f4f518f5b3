// What both pages need. Text only ever goes into the page as text nodes.

/**
 * @typedef {{ok: boolean, error?: string, message?: string, [more: string]: any}} Reply
 * @typedef {{id: string, name: string, state: string, attributes: Record<string, any>, secret: boolean, device_class: ?string, unit: ?string, precision: ?number,
 *   takes_commands: boolean, range: ?[number, number], hidden: boolean, discovered: boolean, lets_in: boolean,
 *   category: ?string, device: ?string, device_id: ?string, area: ?string, actions: string[], traits: string[]}} Entity
 * @typedef {{states: string[], rest: string[], buttons: string[]}} Domain
 * @typedef {{time: string, type: string, reason: string, entity: ?string, by?: string}} Entry
 */

/** @type {(selector: string, within?: ParentNode) => any} */
export const find = (selector, within = document) => within.querySelector(selector);

/** @type {(tag: string, properties?: object, ...children: (Node|string)[]) => any} */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Leaves the same text alone, or a screen reader would say it again.
 * @type {(element: Element, text: string) => void}
 */
export function show(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @type {(word: string) => string} */
export const spoken = (word) => word.charAt(0).toUpperCase() + word.slice(1).replaceAll("_", " ");

/** @type {(time: string) => string} */
export function when(time) {
  const date = new Date(time);
  const day = date.toDateString() === new Date().toDateString() ? undefined : "medium";
  return date.toLocaleString([], { dateStyle: day, timeStyle: "short" });
}

/** @type {(method: string, path: string, body?: object, seconds?: number) => Promise<Reply>} */
export async function call(method, path, body, seconds = 8) {
  const headers = { "Content-Type": "application/json" };
  try {
    const signal = AbortSignal.timeout(seconds * 1000);
    if (body && ("command" in body || "entity_id" in body)) {
      // A tap must not open the door a minute later, when the network is back. The hub's own clock says what is late.
      const now = Date.parse((await fetch("/icon.svg", { method: "HEAD", signal })).headers.get("Date"));
      body = { ...body, not_after: new Date(now + 5000) };
    }
    return await (await fetch(`/api/${path}`, { method, headers, body: JSON.stringify(body), signal })).json();
  } catch {
    return { ok: false, error: "no_answer", message: "The hub does not answer." };
  }
}

let toastTimer = 0;

/** @type {(reply: Reply, button?: HTMLElement) => Reply} */
export function tell(reply, button) {
  find("#toast").replaceChildren(...(reply.message ? [reply.message, button ?? ""] : []));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => find("#toast").replaceChildren(), button ? 15000 : 8000);
  return reply;
}

/** @type {(rows: string[], label: string) => HTMLCanvasElement} */
export function qrCode(rows, label) {
  const canvas = make("canvas", { width: rows.length, height: rows.length, role: "img", ariaLabel: label });
  const pen = canvas.getContext("2d");
  rows.forEach((row, y) => [...row].forEach((module, x) => {
    pen.fillStyle = module === "1" ? "#000" : "#fff";
    pen.fillRect(x, y, 1, 1);
  }));
  return canvas;
}
