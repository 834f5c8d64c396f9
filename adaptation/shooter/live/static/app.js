// The pages around the game. The server says which step the player is at.
import { dropDraft, form } from "./form.js";
import { instructions } from "./instructions.js";
import { playLevel } from "./level.js";
import { acting, ask, choose, complain, find, make, text } from "./page.js";
import { profile } from "./profile.js";

const PRESENT = "playtell-present"; // the code of whoever has been using this tab
const DELETING_S = 600;
const refresh = () => ask("/api/state");

// Does something that gives the next state, or nothing to stay. If it fails, the page stays as it was.
async function go(action) {
  const enable = (on) => find("page").querySelectorAll("button").forEach((button) => (button.disabled = !on));
  enable(false);
  complain();
  try {
    show(await action());
  } catch (error) {
    complain(error.message);
    if (find("page").dataset.step === "preparing" || !find("page").dataset.step) {
      find("page").replaceChildren(button("Try again", refresh));
    }
    enable(true);
    if (!error.unreached) refresh().then(show, () => {});
  }
  enable(true);
}

const button = (label, action, tag = "button.main") => make(tag, { onclick: () => go(action) }, label);
const codeOf = (state) => make("code", {}, state.code);
const howToPlay = (open) => make("details.card", { open }, text("summary", "How to play"), instructions());

async function leave(state, deleting) {
  if (deleting) complain("Deleting. This can take a minute.");
  await ask(`/api/${deleting ? "forget" : "leave"}?${acting()}`, {}, DELETING_S);
  complain();
  dropDraft();
  sessionStorage.removeItem(PRESENT);
  return { step: "left", study: state.study, code: state.stored && !deleting && state.code, deleting };
}

async function offerToLeave(state, title) {
  const after = state.study ? "You will not be able to come back to the study." : "This browser will forget your levels and your profile.";
  const code = text("p", "If your data is kept, note your code, ", codeOf(state), ". It is the only way to have it deleted later.");
  const answer = await choose(title, [text("p", after), code], { "": "Cancel", keep: "Keep my data and leave", erase: "Delete my data and leave" });
  return answer && leave(state, answer === "erase");
}

async function offerToDelete(state) {
  const what = text("p", "Your levels, answers and profile will be deleted from the server. That cannot be undone.");
  return (await choose("Delete your data?", [what], { "": "Cancel", erase: "Delete" })) && leave(state, true);
}

async function offerToTakeOver(state) {
  const what = text("p", "Whoever joined before will not be able to come back. Their data is kept, under the code ", codeOf(state), ".");
  return (await choose("Start as a new participant?", [what], { "": "Cancel", start: "Start" })) && leave(state, false).then(refresh);
}

function footer(state) {
  const stop = state.step === "done" ? "Finish and hand on" : state.study ? "Stop taking part" : "Start again";
  return text(
    "footer",
    text("p.quiet", "Your code is ", Object.assign(codeOf(state), { id: "code" }), ". Your data is kept under it, without your name."),
    text("div.actions", button(stop, () => offerToLeave(state, `${stop}?`), "button"), button("Delete my data", () => offerToDelete(state), "button")),
  );
}

function bots() {
  const list = text("ul");
  const link = (bot) => text("li", make("a", { href: `/watch/${bot.session_id}` }, bot.traits));
  const ontoggle = () => ask("/api/bots").then((found) => list.replaceChildren(...found.map(link)), (error) => complain(error.message));
  return make("details.card", { ontoggle }, text("summary", "Watch a computer player"), list);
}

function level(state) {
  if (state.study) return [text("h1", `Level ${state.played + 1} of 3`), button("Play", playLevel), howToPlay(true)];
  if (!state.profile) {
    const pitch = "Fly one level. See what your play says about you. Then fly a level made for you.";
    const recorded = "Your play is recorded: your controls and what happens in the game, under a random code. You can delete it from this page.";
    return [text("h1", "playtell"), text("p.lead", pitch), make("p", { id: "recorded" }, recorded), button("Play", playLevel), howToPlay(true), bots()];
  }
  const { result, portrait, next } = state;
  return [
    text("h1", `${result.score.toLocaleString("en")} points`),
    make("p.lead", { id: "portrait" }, portrait),
    text("p.quiet", result.ending),
    make(
      "section.card",
      { id: "next" },
      text("div.row", text("h2", `Next: ${next.name}`), button("Play", playLevel)),
      text("ul", next.changes.map((change) => text("li", change))),
    ),
    profile(state),
    howToPlay(false),
    bots(),
  ];
}

async function sendAnswers(answers) {
  const state = await ask(`/api/answers?${acting()}`, answers).catch((error) => {
    if (error.unreached) error.message = "The server cannot be reached. Your answers are kept in this browser: press Continue again in a moment.";
    throw error;
  });
  dropDraft();
  return state;
}

const STEPS = {
  preparing: ({ label, done, total }) => {
    setTimeout(() => refresh().then(show, () => go(refresh)), 500);
    const bar = make("progress", total > 1 ? { value: done, max: total } : {});
    const why = "The game is starting. The very first time, that takes a minute or two.";
    return [text("h1", "Getting ready"), text("p.lead", why), bar, text("p.quiet", label)];
  },
  watching: ({ sessions }) => [
    text("h1", "Replays only"),
    text("p.lead", "This server was started to show a replay, so there is no game to play."),
    make("a", { href: `/watch/${sessions[0]}` }, "Watch it"),
  ],
  consent: ({ consent }) => [
    text("h1", "Before you start"),
    text("section.card", text("p.consent", consent), text("p.quiet", "If you agree, your play and your answers are recorded. If not, close this page. Nothing has been stored.")),
    button("I agree to take part", () => ask(`/api/consent?${acting()}`, {})),
  ],
  // A new tab may have a new person at it.
  returning: (state) => [
    text("h1", "Is this you?"),
    text("p.lead", "Someone has already joined the study in this browser."),
    text(
      "div.actions",
      button("Yes, go on", () => (sessionStorage.setItem(PRESENT, state.code), refresh())),
      button("No, I am new", () => offerToTakeOver(state), "button"),
    ),
  ],
  form: (state) => form(state, (answers) => go(() => sendAnswers(answers))),
  level,
  done: (state) => [
    text("h1", "Thank you"),
    text("p.lead", state.portrait),
    text("p", "One of the last two levels was made from your play, and the other from your answers."),
    profile(state),
  ],
  closed: () => [text("h1", "Thank you"), text("p.lead", "The game has changed since you joined, so your part in the study ends here.")],
  left: (state) => [
    text("h1", state.deleting ? "Your data is deleted" : "You have left"),
    state.code && text("p.lead", "Your code was ", codeOf(state), ". To have your data deleted later, give it to whoever runs this game."),
    button(state.study ? "Next participant" : "New player", refresh),
  ],
};

function show(state) {
  if (!state) return;
  if (state.step === "consent") sessionStorage.setItem(PRESENT, state.code);
  const isUnsure = state.study && state.stored && sessionStorage.getItem(PRESENT) !== state.code;
  const step = isUnsure ? "returning" : state.step;
  const parts = [...STEPS[step](state), state.stored && !isUnsure && footer(state)];
  find("page").replaceChildren(...parts.filter(Boolean));
  Object.assign(find("page").dataset, { step, code: state.code });
  scrollTo(0, 0);
}

go(refresh);
