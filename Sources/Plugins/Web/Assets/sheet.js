// The large sheet on which the master makes things. It stays as it is while the page loses and finds the hub.
import { find, make, show } from "./common.js";

/** @type {() => boolean} */
let hasUnsavedWork = () => false;

export function closeSheet() {
  hasUnsavedWork = () => false;
  find("#sheet").close();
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
