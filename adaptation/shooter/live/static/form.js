// A page of questions. Answers stay in this browser until the server has them.
import { make, text } from "./page.js";

const DRAFT = "playtell-answers";
export const dropDraft = () => localStorage.removeItem(DRAFT);

export function form({ items, code }, send) {
  const kept = JSON.parse(localStorage.getItem(DRAFT));
  const draft = kept?.code === code ? kept.answers : {};
  const question = ({ name, text: wording, choices, ends }) => {
    const radio = (value) => make("input", { type: "radio", name, value, required: true, checked: draft[name] === value });
    const options = choices.map((label, i) => text("label", radio(i + 1), text("span", label)));
    return text("fieldset", text("legend", wording), text("div.options", options), text("div.ends", ends.map((end) => text("span", end))));
  };
  const answers = () => Object.fromEntries([...new FormData(sheet)].map(([name, value]) => [name, Number(value)]));
  const onchange = () => localStorage.setItem(DRAFT, JSON.stringify({ code, answers: answers() }));
  const onsubmit = (event) => {
    event.preventDefault();
    send(answers());
  };
  const sheet = make("form.card", { onchange, onsubmit }, items.map(question), text("button.main", "Continue"));
  return [text("h1", "How well does each fit you?"), sheet];
}
