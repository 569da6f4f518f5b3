// The large sheet on which the master makes things. It stays as it is while the page loses and finds the hub.
import { call, find, make, show } from "./common.js";
import { entities } from "./house.js";

/** @type {() => boolean} */
let hasUnsavedWork = () => false;

export function closeSheet() {
  hasUnsavedWork = () => false;
  find("#sheet").close();
  // The bar of pages lies under Save, and would take the second tap of a double one.
  find("nav").inert = true;
  setTimeout(() => (find("nav").inert = false), 400);
}

addEventListener("popstate", () => find("#sheet").open && find("#sheet header button").click());
addEventListener("beforeunload", (event) => hasUnsavedWork() && event.preventDefault());

/** A sentence on what names these entities or devices, to go after a question. @type {(ids: string[], besides?: string) => Promise<string>} */
export async function usersOf(ids, besides) {
  const { sources = [] } = await call("GET", `sources?naming=${encodeURIComponent(ids.slice(0, 100).join())}`);
  const names = sources.filter((/** @type {any} */ { entity, name }) => !ids.includes(entity) && name !== besides).map((/** @type {any} */ { entity }) => `“${entities.get(entity)?.name ?? entity}”`);
  return names.length ? ` It is used by ${names.slice(0, 3).join(" and ")}${names.length > 3 ? ` and ${names.length - 3} more` : ""}.` : "";
}

/** A login does not hang on its person, so whoever removes one is asked about it. @type {(person: string) => Promise<void>} */
export async function offerToTakeLogin(person) {
  const { logins = [] } = await call("GET", "logins");
  const hasOne = logins.some((/** @type {{name: string}} */ { name }) => name === person);
  if (hasOne && await ask(`Take back the login ${person} too?`, "Take it back")) await call("DELETE", `logins/${person}`);
}

/** @type {(title: string, content: (Node|string)[], isUnsaved?: () => boolean) => void} */
export function openSheet(title, content, isUnsaved = () => false) {
  const dialog = find("#sheet");
  hasUnsavedWork = isUnsaved;
  show(find("h2", dialog), title);
  find(".content", dialog).replaceChildren(...content);
  dialog.oncancel = find("header button", dialog).onclick = async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (!hasUnsavedWork() || await ask("Leave without saving?", "Leave")) closeSheet();
  };
  if (dialog.open) find("h2", dialog).focus();
  else dialog.showModal();
  dialog.scrollTop = 0;
}

/** @type {(question: string, verb: string) => Promise<boolean>} */
export function ask(question, verb) {
  const dialog = find("#confirm");
  show(find("h2", dialog), question);
  show(find(".primary", dialog), verb);
  find("label", dialog).hidden = true;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue !== "")));
}

/** A large button with a line of explanation. @type {(title: string, detail: string, onclick: () => unknown) => HTMLElement} */
export const choice = (title, detail, onclick) => make("button", { type: "button", className: "choice", onclick }, title, make("small", {}, detail));

/** A button that takes no second tap while its work is under way. @type {(label: string, work: () => unknown, className?: string) => HTMLButtonElement} */
export function slowButton(label, work, className = "") {
  const button = make("button", { type: "button", className }, label);
  button.onclick = async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await work();
    } finally {
      button.ariaBusy = null;
    }
  };
  return button;
}
