// What both pages use. Text always enters as text, never as markup.

export const find = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export function complain(text) {
  Object.assign(find("problem"), { textContent: text ?? "", hidden: !text });
}

export async function ask(path, body) {
  const posted = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body && posted).catch(() => {
    throw new Error("The server cannot be reached. What you finished is saved.");
  });
  const reply = await response.json().catch(() => null);
  if (!response.ok) throw new Error(typeof reply?.detail === "string" ? reply.detail : "The server refused that.");
  return reply;
}
