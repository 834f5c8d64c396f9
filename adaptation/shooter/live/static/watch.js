// A stored session, with its decisions on a timeline.
import { ask, complain, find, make } from "./page.js";

const RECENT = 8;

function show({ film, decisions }) {
  const root = find("watch");
  const slider = root.querySelector("input");
  const seconds = film.scenes.at(-1).frame / film.fps;
  const line = (d) => `${d.t_s.toFixed(1)} s  ${d.kind}: ${d.chosen} (HP ${d.hp}, danger ${d.danger.toFixed(2)})`;
  const mark = (decision) => {
    const element = make(decision.taken ? "i.taken" : "i.declined", { title: line(decision) });
    element.style.left = `${(100 * decision.t_s) / seconds}%`;
    element.onclick = () => {
      slider.value = (decision.t_s / seconds) * slider.max;
      slider.oninput();
    };
    return element;
  };
  const head = make("i.head");
  for (const kind of new Set(decisions.map((decision) => decision.kind))) {
    find("timeline").append(make("div.track", {}, make("span", {}, kind), decisions.filter((d) => d.kind === kind).map(mark)));
  }
  find("timeline").append(head);
  root.hidden = false;
  let listed = -1;
  playReplay(root, film, (pen, _, scene, next, share) => {
    drawScene(pen, film, scene, next, share);
    head.style.left = `${(100 * scene.frame) / film.fps / seconds}%`;
    const past = decisions.filter((decision) => decision.t_s * film.fps <= scene.frame);
    if (past.length !== listed) {
      find("recent").replaceChildren(...past.slice(-RECENT).reverse().map((d) => make("li", {}, line(d))));
    }
    listed = past.length;
  });
}

ask(location.pathname.replace("/watch/", "/api/sessions/")).then(show, (error) => complain(error.message));
