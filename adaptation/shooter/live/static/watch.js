// A stored session, with its decisions on a timeline.
import { ask, find, make } from "./page.js";

const PLAYERS = { you: "You", human: "A person", scripted: "A program", simulated: "A computer player" };
const ENDINGS = { WIN: "beat the boss", LOSS: "went down", TIMEOUT: "ran out of time", ABANDONED: "broke off" };

function refuse(error) {
  find("about").textContent = error.message;
  find("back").hidden = false;
}

// Lists every decision as a button. Returns the function that marks those at or just before a scene.
function listDecisions(decisions, line, seek) {
  const list = find("decisions");
  const rows = decisions.map((decision) => make("button", { type: "button", onclick: () => seek(decision.scene) }, line(decision)));
  list.replaceChildren(...rows.map((row) => make("li", {}, row)));
  let marked;
  return (scene) => {
    const latest = decisions.findLastIndex((decision) => decision.scene <= scene);
    if (latest === marked) return;
    marked = latest;
    rows.forEach((row, i) => row.setAttribute("aria-current", decisions[i].scene === decisions[latest]?.scene));
    // The list holds still for someone who is choosing from it.
    const isInUse = matchMedia("(hover: hover)").matches && list.matches(":hover");
    if (!isInUse) list.scrollTop = (rows[latest]?.offsetTop ?? 0) - list.clientHeight / 2;
  };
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
  const sceneOf = (decision) => film.scenes.findLastIndex((scene) => scene.frame < Math.round(decision.t_s * film.fps)) + 1;
  const placed = decisions.map((decision) => ({ ...decision, scene: Math.min(sceneOf(decision), film.scenes.length - 1) })).sort((a, b) => a.t_s - b.t_s);
  const markDecisions = listDecisions(placed, line, (scene) => {
    seek(scene);
    root.querySelector("canvas").scrollIntoView({ block: "nearest" }); // on a phone it is above the list
  });
  const seek = playReplay(root, film, (pen, _, scene, next, share) => {
    drawScene(pen, film, scene, next, share);
    head.style.left = `${(100 * scene.frame) / film.fps / seconds}%`;
    markDecisions(film.scenes.indexOf(scene));
  });
  find("timeline").onclick = (event) => {
    const box = find("timeline").getBoundingClientRect();
    seek(Math.ceil(((event.clientX - box.left) / box.width) * (film.scenes.length - 1)));
  };
}

ask(location.pathname.replace("/watch/", "/api/sessions/")).then(show, refuse);
