// A stored session, with its decisions on a timeline.
import { ask, find, make } from "./page.js";

const RECENT = 8;
const PLAYERS = { you: "You", human: "A person", scripted: "A program", simulated: "A computer player" };
const ENDINGS = { WIN: "beat the boss", LOSS: "went down", TIMEOUT: "ran out of time", ABANDONED: "broke off" };

function refuse(error) {
  find("about").textContent = error.message;
  find("back").hidden = false;
}

function show({ film, decisions, who, traits, level, outcome, playable }) {
  const root = find("watch");
  const seconds = film.scenes.at(-1).frame / film.fps;
  const line = (d) => `${d.t_s.toFixed(1)} s  ${d.kind}: ${d.chosen} (HP ${d.hp})`;
  const mark = (decision) => {
    const element = make(decision.taken ? "i.taken" : "i.declined", { title: line(decision) });
    element.style.left = `${(100 * decision.t_s) / seconds}%`;
    return element;
  };
  const player = `${PLAYERS[who]}${traits ? ` (${traits})` : ""}`;
  find("about").textContent = `${player} played the level “${level}”, and ${ENDINGS[outcome]} after ${seconds.toFixed(0)} s.`;
  find("back").hidden = !playable;
  const head = make("i.head");
  for (const kind of new Set(decisions.map((decision) => decision.kind))) {
    find("timeline").append(make("div.track", {}, make("span", {}, kind), decisions.filter((d) => d.kind === kind).map(mark)));
  }
  find("timeline").append(head);
  root.hidden = false;
  let listed = -1;
  const seek = playReplay(root, film, (pen, _, scene, next, share) => {
    drawScene(pen, film, scene, next, share);
    head.style.left = `${(100 * scene.frame) / film.fps / seconds}%`;
    const past = decisions.filter((decision) => decision.t_s * film.fps <= scene.frame);
    if (past.length !== listed) {
      find("recent").replaceChildren(...past.slice(-RECENT).reverse().map((d) => make("li", {}, line(d))));
    }
    listed = past.length;
  });
  find("timeline").onclick = (event) => {
    const box = find("timeline").getBoundingClientRect();
    seek(Math.ceil(((event.clientX - box.left) / box.width) * (film.scenes.length - 1)));
  };
}

ask(location.pathname.replace("/watch/", "/api/sessions/")).then(show, refuse);
