// The pages around the game. The server says which step the player is at.
import { dropDraft, form } from "./form.js";
import { instructions } from "./instructions.js";
import { playLevel } from "./level.js";
import { acting, ask, choose, complain, find, make, text } from "./page.js";
import { profile } from "./profile.js";

const PRESENT = "playtell-present"; // the code of whoever has been using this tab
const DELETER = "playtell-deleter"; // the code of whoever asked in this tab to have their data deleted
const POLL_MS = 500;
const refresh = () => ask("/api/state");
const forget = () => ask(`/api/forget?${acting()}`, {});

// Does something that gives the next state, or nothing to stay. If it fails, the page says why.
async function go(action) {
  const enable = (on) => find("page").querySelectorAll("button").forEach((button) => (button.disabled = !on));
  enable(false);
  complain();
  try {
    show(await action());
  } catch (error) {
    const state = error.unreached ? null : await refresh().catch(() => null);
    if (!(error.isStale && state)) complain(error.message);
    if (state) show(state);
    else if (!find("page").dataset.step) find("page").replaceChildren(button("Try again", refresh));
  }
  enable(true);
}

// Asks again and again while the server is at work, and through a restart. Only a refusal ends it.
function poll(action, onUnreached, onRefused) {
  const onAnswer = (state) => {
    complain();
    show(state);
  };
  const onError = (error) => {
    if (!error.unreached) return onRefused(error);
    onUnreached(error);
    poll(action, onUnreached, onRefused);
  };
  setTimeout(() => action().then(onAnswer, onError), POLL_MS);
}

const button = (label, action, tag = "button.main") => make(tag, { onclick: () => go(action) }, label);
const codeOf = (state) => make("code", {}, state.code);
const howToPlay = (open) => make("details.card", { open }, text("summary", "How to play"), instructions());

async function leave(state) {
  await ask(`/api/leave?${acting()}`, {});
  dropDraft();
  sessionStorage.removeItem(PRESENT);
  sessionStorage.removeItem(DELETER);
  return { step: "left", study: state.study, code: state.code };
}

function deleteData() {
  sessionStorage.setItem(DELETER, find("page").dataset.code);
  complain("Deleting…");
  return forget().finally(() => complain());
}

async function offerToLeave(state, title) {
  const after = state.study ? "You will not be able to come back to the study." : "This browser will forget your levels and your profile.";
  const code = text("p", "If your data is kept, note your code, ", codeOf(state), ". It is the only way to have it deleted later.");
  const answer = await choose(title, [text("p", after), code], { "": "Cancel", keep: "Keep my data and leave", erase: "Delete my data and leave" });
  if (answer === "erase") return deleteData();
  return answer && leave(state);
}

async function offerToDelete() {
  const what = text("p", "Your levels, answers and profile will be deleted from the server. That cannot be undone.");
  return (await choose("Delete your data?", [what], { "": "Cancel", erase: "Delete" })) && deleteData();
}

async function offerToTakeOver(state) {
  const what = text("p", "Whoever joined before will not be able to come back. Their data is kept, under the code ", codeOf(state), ".");
  return (await choose("Start as a new participant?", [what], { "": "Cancel", start: "Start" })) && leave(state).then(refresh);
}

function footer(state) {
  const stop = state.step === "done" ? "Finish and hand on" : state.study ? "Stop taking part" : "Start again";
  return text(
    "footer",
    text("p.quiet", "Your code is ", Object.assign(codeOf(state), { id: "code" }), ". Your data is kept under it, without your name."),
    text("div.actions", button(stop, () => offerToLeave(state, `${stop}?`), "button"), button("Delete my data", offerToDelete, "button")),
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

const newcomer = (state, action) => button(state.study ? "Next participant" : "New player", action);

function whoDeleted({ code }) {
  const words = "Whoever runs this game asked for that, unless you did in another tab. Any level that you were playing has been stopped, and is not kept.";
  return sessionStorage.getItem(DELETER) !== code && text("p.lead", words);
}

function deleting(state) {
  const bar = make("progress");
  const status = make("p", { role: "status" }, "This can take a minute. It goes on if you close this page.");
  const onUnreached = () => {
    status.textContent = "The server has stopped, or cannot be reached. Your data may not be deleted yet. This page keeps trying.";
  };
  const onRefused = (error) => {
    status.textContent = `Your data may not be deleted yet. ${error.message}`;
    bar.replaceWith(button("Try again", () => state));
  };
  poll(forget, onUnreached, onRefused);
  const code = Object.assign(codeOf(state), { id: "code" });
  return [
    text("h1", "Deleting your data"),
    whoDeleted(state),
    status,
    bar,
    text("p.quiet", "Your code is ", code, ". If this does not finish, give it to whoever runs this game."),
  ];
}

const STEPS = {
  preparing: ({ label, done, total }) => {
    const bar = make("progress", total > 1 ? { value: done, max: total } : {});
    const onRefused = (error) => {
      complain(error.message);
      bar.replaceWith(button("Try again", refresh));
    };
    poll(refresh, (error) => complain(error.message), onRefused);
    const why = "The game is starting. The very first time, that takes a minute or two.";
    return [text("h1", "Getting ready"), text("p.lead", why), bar, text("p.quiet", label)];
  },
  watching: ({ sessions }) => [
    text("h1", "Replays only"),
    text("p.lead", "This server was started to show a replay, so there is no game to play."),
    make("a", { href: `/watch/${sessions[0]}` }, "Watch it"),
  ],
  consent: ({ consent, consentDigest }) => [
    text("h1", "Before you start"),
    text("section.card", text("p.consent", consent), text("p.quiet", "If you agree, your play and your answers are recorded. If not, close this page. Nothing has been stored.")),
    button("I agree to take part", () => ask(`/api/consent?shown=${consentDigest}&${acting()}`, {})),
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
    text("h1", "You have left"),
    text("p.lead", "Your code was ", codeOf(state), ". To have your data deleted later, give it to whoever runs this game."),
    newcomer(state, refresh),
  ],
  deleting,
  deleted: (state) => {
    dropDraft();
    return [text("h1", "Your data is deleted"), whoDeleted(state), newcomer(state, () => leave(state).then(refresh))];
  },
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
