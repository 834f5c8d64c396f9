// Plays one level: sends the controls, confirms what arrives, and draws it at the screen's own rate.
import { Controls } from "./controls.js";
import { instructions } from "./instructions.js";
import { acting, ask, complain, find } from "./page.js";

const LAG_FRAMES = 1.5, MOST_LAG_FRAMES = 7; // drawn this far behind, and further if scenes come unevenly
const SEND_EVERY_MS = 14, CONFIRM_EVERY_MS = 80;
const SILENT_MS = 900, GIVE_UP_MS = 22_000;
const COUNT_MS = 700, ENDING_MS = 900;
const ENDINGS = { WIN: "Level cleared", LOSS: "Shot down", TIMEOUT: "Time is up" };
const BANNERS = {
  pausing: "Pausing…",
  paused: "Paused",
  lost: "The connection has stalled. The game is waiting, and nothing that you missed will count.",
  back: "The connection is back. The game is paused where you last saw it.",
};
const DROPPED = "The connection was lost, so the level was stopped. It does not count.";
const STALE_PAGE = 4002; // the code that the socket closes with if the player's state explains why
const WAITING = "Waiting for the server…";

function draw(view, elapsed) {
  const { film, scenes } = view;
  const canvas = find("game");
  const wanted = scenes.at(-1).frame - Math.min(Math.max(view.gap, LAG_FRAMES), MOST_LAG_FRAMES);
  view.frame += (elapsed / 1000) * film.fps;
  if (view.phase === "playing") view.frame += (wanted - view.frame) * (Math.abs(wanted - view.frame) > 12 ? 1 : 0.08);
  else view.frame = scenes.at(-1).frame;
  view.frame = Math.min(view.frame, scenes.at(-1).frame);
  while (scenes.length > 1 && scenes[1].frame <= view.frame) scenes.shift();
  const [scene, next = scene] = scenes;
  const width = Math.round(canvas.clientWidth * Math.min(devicePixelRatio, 2));
  if (canvas.width !== width) Object.assign(canvas, { width, height: (width * film.height) / film.width });
  const share = Math.max(view.frame - scene.frame, 0) / (next.frame - scene.frame || 1);
  drawScene(canvas.getContext("2d", { alpha: false }), film, scene, next, share);
  Object.assign(canvas.dataset, { frame: scene.frame, ship: scene.ship });
}

class Level {
  scenes = [];
  frame = 0;
  gap = 0; // the longest wait for a scene lately, in frames
  phase = "connecting"; // then counting, playing, ending, or a key of BANNERS
  #socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/play?confirms=true&${acting()}`);
  #listeners = new AbortController();
  #heardAt = performance.now();
  #confirmedAt = 0;
  #sent = "";
  #controls; #countdown; #watchdog; #watchedAt; #settle;

  constructor(resolve, reject) {
    this.#settle = { resolve, reject };
    this.#socket.onmessage = (event) => this.#hear(JSON.parse(event.data));
    this.#socket.onclose = ({ code, reason }) => this.#end(reason || DROPPED, code === STALE_PAGE);
    this.#watchdog = setInterval(() => this.#watch(), 100);
  }

  #enter(phase, banner = BANNERS[phase] ?? "") {
    clearTimeout(this.#countdown);
    find("stage").dataset.phase = this.phase = phase;
    find("banner").textContent = banner;
    find("menu").hidden = !["paused", "back", "lost"].includes(phase);
    find("resume").hidden = find("help").hidden = phase === "lost";
    this.#send();
  }

  #count(left) {
    if (document.hidden) return this.#enter("paused");
    if (!left) return this.#enter("playing");
    this.#enter("counting", left);
    this.#countdown = setTimeout(() => this.#count(left - 1), COUNT_MS);
  }

  get isPaused() {
    return ["paused", "back", "pausing"].includes(this.phase);
  }

  #pause(wanted = ["playing", "counting"].includes(this.phase)) {
    if (!wanted && this.isPaused) {
      this.#controls.letGo();
      this.#count(3);
    } else if (wanted && this.phase === "playing") this.#enter("pausing");
    else if (wanted && this.phase === "counting") this.#enter("paused");
  }

  #send(seen) {
    const held = JSON.stringify(this.phase === "playing" ? this.#controls.take() : { paused: true });
    if (this.#socket.readyState !== WebSocket.OPEN) return;
    if (seen || held !== this.#sent || /missile|berserk/.test(held)) this.#socket.send(JSON.stringify({ ...JSON.parse(held), seen }));
    this.#sent = held;
  }

  #hear({ setting, scene, tick, paused, rewound, last, state }) {
    const now = performance.now();
    if (state) return this.#finish(state);
    if (this.phase === "lost" && !rewound) return; // left unconfirmed, it will be undone
    if (scene && this.film && this.scenes.at(-1).frame) this.gap = Math.max(0.995 * this.gap, Math.min(((now - this.#heardAt) / 1000) * this.film.fps, MOST_LAG_FRAMES));
    this.#heardAt = now;
    if (rewound) this.scenes = [];
    if (scene) this.scenes.push(scene);
    if (setting) this.#begin(setting);
    else if (last) this.#enter("ending");
    else if (rewound && this.phase !== "paused") this.#enter("back");
    else if (paused && this.phase === "pausing") this.#enter("paused");
    if (paused || rewound || last || now - this.#confirmedAt > CONFIRM_EVERY_MS) {
      this.#confirmedAt = now;
      this.#send(tick);
    }
  }

  #begin(setting) {
    const { signal } = this.#listeners;
    this.film = setting;
    complain();
    this.#controls = new Controls(this, (wanted) => this.#pause(wanted), signal);
    find("resume").addEventListener("click", () => this.#pause(false), { signal });
    find("quit").addEventListener("click", () => this.#end("You stopped the level. It does not count."), { signal });
    find("help").replaceChildren(instructions());
    [find("page").hidden, find("stage").hidden] = [true, false];
    let [sentAt, before] = [0, null];
    const tick = (now) => {
      if (signal.aborted) return;
      if (now - sentAt >= SEND_EVERY_MS) {
        sentAt = now;
        this.#send();
      }
      draw(this, now - (before ?? now));
      before = now;
      requestAnimationFrame(tick);
    };
    requestAnimationFrame(tick);
    this.#count(3);
  }

  #watch() {
    const now = performance.now();
    const slept = now - (this.#watchedAt ?? now) > SILENT_MS / 2; // the page itself was held up
    this.#watchedAt = now;
    if (slept || document.hidden) this.#heardAt = now;
    if (now - this.#heardAt > GIVE_UP_MS) this.#end(DROPPED);
    else if (now - this.#heardAt < SILENT_MS || this.phase === "lost") return;
    else if (this.phase === "connecting") complain(WAITING);
    else if (this.phase === "ending") find("banner").textContent = WAITING;
    else this.#enter("lost");
  }

  #hangUp() {
    clearInterval(this.#watchdog);
    clearTimeout(this.#countdown);
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
  }

  #leaveStage() {
    this.#listeners.abort();
    [find("page").hidden, find("stage").hidden] = [false, true];
  }

  #finish(state) {
    this.#hangUp();
    this.#enter("ending", ENDINGS[state.outcome]);
    setTimeout(() => (this.#leaveStage(), this.#settle.resolve(state)), ENDING_MS);
  }

  // After the last scene, only the server knows whether the level was kept.
  #end(reason, isStale = false) {
    this.#hangUp();
    this.#leaveStage();
    if (this.phase === "ending" || isStale) this.#settle.resolve(ask("/api/state"));
    else this.#settle.reject(new Error(this.phase === "connecting" && reason === DROPPED ? "The level could not be started. Try again in a moment." : reason));
  }
}

// Resolves with the state after the level.
export const playLevel = () => new Promise((resolve, reject) => new Level(resolve, reject));
