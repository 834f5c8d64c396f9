// The pages around the game. The server says which step the player is at.
import { ENDINGS, playLevel, SCRIPTED } from "./level.js";
import { ask, complain, find, make } from "./page.js";

const LEGEND = [
  ["drone", "weak"], ["dart", "fast"], ["gunner", "tough"], ["sniper", "aims"], ["warden", "fires fans"],
  ["bullet", "costs 5 HP"], ["orb", "collect it"], ["gun", "upgrade"], ["missile", "refill"],
];
const text = (tag, ...words) => make(tag, {}, ...words);
const refresh = () => ask("/api/state");

async function go(action) {
  for (const button of find("page").querySelectorAll("button")) button.disabled = true;
  complain();
  try {
    show(await action());
  } catch (error) {
    complain(error.message);
    const again = () => find("page").replaceChildren(button("Try again", refresh));
    await refresh().then(show, again);
  }
}

const button = (label, action, tag = "button.main") => make(tag, { onclick: () => go(action) }, label);
const leave = (label) => button(label, () => ask("/api/leave", {}).then(refresh), "button");

function instructions() {
  const card = find("instructions").content.cloneNode(true);
  for (const [name, about] of LEGEND) {
    const canvas = make("canvas", { width: 104, height: 104 });
    const pen = canvas.getContext("2d");
    pen.scale(2, 2);
    if (name === "bullet") drawBullet(pen, 26, 32, 0, 1);
    else if (name in OUTLINES) drawCraft(pen, name, 26, 25, 36);
    else drawPickup(pen, name, 26, 26);
    card.querySelector(".legend").append(text("li", canvas, text("b", name), text("span", about)));
  }
  return card;
}

function trait({ trait, about, estimate, lo, hi, evidence }) {
  const [band, mark] = [make("i.band"), make("i.mark")];
  Object.assign(band.style, { left: `${100 * lo}%`, width: `${100 * (hi - lo)}%` });
  mark.style.left = `${100 * estimate}%`;
  const seen = estimate !== null;
  const value = seen ? `${estimate.toFixed(2)} (${lo.toFixed(2)} to ${hi.toFixed(2)})` : "not observed";
  return text(
    "div.trait",
    text("div.row", text("span", text("b", trait), `: ${about}`), text("b", value)),
    text("div.scale", seen && [band, mark]),
    text("p.quiet", `In the last level, your ship ${evidence}.`),
  );
}

function profile({ profile, sessions }) {
  const alarm = "The alarm rang: this play is unlike any bot's that the reader knows. It counts for half, and the reading may be off by more than it shows.";
  const links = sessions.map((id, i) => [" ", make("a", { href: `/watch/${id}` }, `level ${i + 1}`)]);
  return make(
    "section.card",
    { id: "profile" },
    text("h2", "What your play showed"),
    text("p.quiet", "The reader was trained on bots, and has never been checked on people. Bands are 90% intervals on a scale from 0 to 1."),
    profile[0].unfamiliar && text("p.alarm", alarm),
    profile.map(trait),
    text("p", "Watch again:", links.slice(-10).flat()),
  );
}

function bots() {
  const list = text("ul");
  ask("/api/bots").then((found) => {
    list.append(...found.map((bot) => text("li", make("a", { href: `/watch/${bot.session_id}` }, bot.traits))));
  });
  return make("details.card", {}, text("summary", "Watch a bot play"), list);
}

function form({ items }) {
  const question = ({ name, text: wording, choices }) => {
    const choice = (label, i) => text("label", make("input", { type: "radio", name, value: i + 1, required: true }), label);
    return text("fieldset", text("legend", wording), choices.map(choice));
  };
  const onsubmit = (event) => {
    event.preventDefault();
    const answers = [...new FormData(event.target)].map(([name, value]) => [name, Number(value)]);
    go(() => ask("/api/answers", Object.fromEntries(answers)));
  };
  const sheet = make("form.card", { onsubmit }, items.map(question), text("button.main", "Continue"));
  return [text("h1", "How well does each fit you?"), sheet];
}

function level(state) {
  if (state.study) {
    return [text("h1", `Level ${state.played + 1} of 3`), button("Play", playLevel), instructions()];
  }
  if (!state.profile) {
    const pitch = "Fly for two minutes. See what your play says about you. Then fly a level made for you.";
    return [text("h1", "playtell"), text("p.lead", pitch), button("Play", playLevel), instructions(), bots()];
  }
  const { name, about, difficulty, paced } = state.next;
  const pacing = paced ? " Its fire eases after you are hit, and stiffens while you are not." : "";
  const how = `Made for this profile and your results so far, at difficulty ${difficulty.toFixed(2)}. The first level was 0.50.${pacing}`;
  const next = text("section.card", text("h2", `Next: ${name}`), text("p", about), text("p.quiet", how), button("Play", playLevel));
  return [text("h1", ENDINGS[state.outcome]), profile(state), next, bots(), leave("Start again as a new player")];
}

const STEPS = {
  preparing: ({ label, done, total }) => {
    setTimeout(go, 500, refresh);
    const bar = make("progress", total > 1 ? { value: done, max: total } : {});
    const why = "The first start in a workspace trains the reader on bots. It takes a minute or two.";
    return [text("h1", "Getting ready"), text("p.lead", why), bar, text("p.quiet", label)];
  },
  consent: ({ consent }) => [
    text("h1", "Before you start"),
    text("section.card", text("p.consent", consent), text("p.quiet", "If you do not agree, close this page. Nothing has been stored.")),
    button("I agree to take part", () => ask(`/api/consent?${SCRIPTED}`, {})),
  ],
  form,
  level,
  done: (state) => [
    text("h1", "Thank you"),
    text("p.lead", "One of the last two levels was made from your play, and the other from your answers."),
    profile(state),
    leave("Next participant"),
  ],
};

function show(state) {
  const kept = state.played || (state.study && state.step !== "consent");
  const code = kept && text("p.quiet", "Your code is ", make("code", { id: "code" }, state.code), ". With it, your data can be deleted.");
  find("page").replaceChildren(...STEPS[state.step](state), code || "");
  find("page").dataset.step = state.step;
  scrollTo(0, 0);
}

go(refresh);
