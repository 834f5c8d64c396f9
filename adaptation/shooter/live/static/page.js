// What both pages use. Text always enters as text, never as markup.

const ANSWER_MS = 20_000;

export const find = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

// The query that says who is acting: the player whom this tab shows, and whether a program drives it.
export const acting = () => `code=${find("page").dataset.code}&scripted=${Boolean(navigator.webdriver)}`;

export const text = (tag, ...words) => make(tag, {}, ...words);

export function complain(words) {
  Object.assign(find("problem"), { textContent: words ?? "", hidden: !words });
}

// An error has `unreached` if no answer came, so that nothing is known to have changed.
// It has `isStale` if the page is behind the player's state, which then explains it.
export async function ask(path, body) {
  const posted = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const unreached = () => {
    throw Object.assign(new Error("The server cannot be reached. Try again in a moment."), { unreached: true });
  };
  const response = await fetch(path, { ...(body && posted), signal: AbortSignal.timeout(ANSWER_MS) }).catch(unreached);
  if (response.status > 501) unreached(); // a proxy is answering for it
  const reply = await response.text().catch(unreached);
  const isJson = response.headers.get("Content-Type") === "application/json";
  if (response.ok) return JSON.parse(reply);
  const { detail, isStale } = isJson ? JSON.parse(reply) : { detail: reply };
  throw Object.assign(new Error(typeof detail === "string" ? detail : "The server refused that."), { isStale });
}

// Asks in a dialog. `choices` has the label for each answer. Closing it answers "".
export function choose(title, lines, choices) {
  const dialog = find("question");
  const buttons = Object.entries(choices).map(([value, label]) => make("button", { value, autofocus: !value }, label));
  dialog.replaceChildren(text("h2", title), ...lines.filter(Boolean), make("form.actions", { method: "dialog" }, buttons));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}
