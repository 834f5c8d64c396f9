// Keyboard, mouse and touch, as the one message that the server takes.
import { find } from "./page.js";

const PUSHES = {
  ArrowLeft: [-1, 0], KeyA: [-1, 0], ArrowRight: [1, 0], KeyD: [1, 0],
  ArrowUp: [0, -1], KeyW: [0, -1], ArrowDown: [0, 1], KeyS: [0, 1],
};
const BUTTONS = { Space: "missile", KeyB: "berserk", KeyE: "berserk", KeyP: "pause", Escape: "pause" };
const RESUMING = ["Space", "Enter", "NumpadEnter"];
// The mouse steers once it has moved this far at one go, with no key lately pressed. Less is a nudge.
const SWEEP_PX = 70, SWEEP_GAP_MS = 400, AFTER_KEYS_MS = 1000;

export class Controls {
  #view;
  #keys = new Set();
  #pressed = {};
  #toward = null;
  #keyAt = -Infinity;
  #mouse = { steers: false, from: null, last: null, at: 0 };
  #finger = null; // the one that steers, and how far from it the ship was when it began to

  // `view` has the setting and the scenes. `pause` is called with true or false, or with nothing to toggle.
  constructor(view, pause, signal) {
    this.#view = view;
    const on = (target, type, handler) => target.addEventListener(type, handler, { signal });
    const canvas = find("game");
    const press = (name) => (name === "pause" ? pause() : (this.#pressed[name] = view.phase === "playing"));
    const lookAway = () => {
      this.#keys.clear();
      pause(true);
    };
    on(window, "keydown", (event) => {
      if (event.ctrlKey || event.metaKey) return;
      if (RESUMING.includes(event.code) && event.target === find("quit")) return; // it presses that button
      if (RESUMING.includes(event.code) && view.isPaused) {
        event.preventDefault();
        if (!event.repeat) pause(false);
        return;
      }
      if (!(event.code in PUSHES || event.code in BUTTONS)) return;
      event.preventDefault();
      if (event.code in PUSHES) {
        this.#keys.add(event.code);
        this.#stopPointing();
      } else if (!event.repeat) press(BUTTONS[event.code]);
    });
    on(window, "keyup", (event) => this.#keys.delete(event.code) && (this.#keyAt = event.timeStamp));
    on(window, "blur", lookAway);
    on(document, "visibilitychange", () => document.hidden && lookAway());
    on(canvas, "contextmenu", (event) => event.preventDefault());
    on(canvas, "pointerdown", (event) => {
      if (event.pointerType === "mouse") return press(event.button ? "berserk" : "missile");
      event.preventDefault();
      this.#drag(event);
    });
    on(window, "pointermove", (event) => {
      if (event.pointerType === "mouse") this.#point(event);
      else if (event.target === canvas) this.#drag(event);
    });
    for (const type of ["pointerup", "pointercancel"]) {
      on(window, type, (event) => event.pointerId === this.#finger?.id && (this.#finger = null));
    }
    for (const name of ["missile", "berserk", "pause"]) on(find(name), "pointerdown", () => press(name));
  }

  #stopPointing() {
    this.#toward = null;
    Object.assign(this.#mouse, { steers: false, from: null });
  }

  // After a pause the pointer is wherever the menu took it, so it steers only once it is moved afresh.
  letGo() {
    this.#stopPointing();
    this.#finger = null;
  }

  #place(event) {
    const box = find("game").getBoundingClientRect();
    const { width, height } = this.#view.film;
    return [((event.clientX - box.left) / box.width) * width, ((event.clientY - box.top) / box.height) * height];
  }

  #aim([x, y]) {
    const within = (value, most) => Math.round(Math.min(Math.max(value, 0), most));
    this.#toward = [within(x, this.#view.film.width), within(y, this.#view.film.height)];
  }

  #point(event) {
    const mouse = this.#mouse;
    const here = [event.clientX, event.clientY];
    const hasKeys = this.#keys.size || event.timeStamp - this.#keyAt < AFTER_KEYS_MS;
    if (hasKeys || !mouse.from) mouse.from = here;
    else if (event.timeStamp - mouse.at > SWEEP_GAP_MS) mouse.from = mouse.last;
    mouse.steers ||= Math.hypot(here[0] - mouse.from[0], here[1] - mouse.from[1]) > SWEEP_PX;
    Object.assign(mouse, { last: here, at: event.timeStamp });
    if (mouse.steers) this.#aim(this.#place(event));
  }

  // A finger drags the ship from wherever it lands, so that it need not cover it.
  #drag(event) {
    const place = this.#place(event);
    this.#finger ??= { id: event.pointerId, grip: place.map((value, i) => this.#view.scenes.at(-1).ship[i] - value) };
    if (event.pointerId === this.#finger.id) this.#aim(place.map((value, i) => value + this.#finger.grip[i]));
  }

  // The controls now. A button counts once.
  take() {
    const pushes = [...this.#keys].map((code) => PUSHES[code]);
    const [dx, dy] = [0, 1].map((i) => Math.sign(pushes.reduce((sum, push) => sum + push[i], 0)));
    const pressed = this.#pressed;
    this.#pressed = {};
    return { dx, dy, toward: this.#toward, ...pressed };
  }
}
