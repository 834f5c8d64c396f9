// Keyboard, mouse and touch, as the one message that the server takes.
import { find } from "./page.js";

const PUSHES = {
  ArrowLeft: [-1, 0], KeyA: [-1, 0], ArrowRight: [1, 0], KeyD: [1, 0],
  ArrowUp: [0, -1], KeyW: [0, -1], ArrowDown: [0, 1], KeyS: [0, 1],
};
const BUTTONS = { Space: "missile", KeyB: "berserk", KeyE: "berserk", KeyP: "pause", Escape: "pause" };

export class Controls {
  paused = false;
  #keys = new Set();
  #pressed = {};
  #toward = null;
  #grip = [0, 0];

  // `view` has the setting and the latest scene. `changed` is told of a pause at once, since a
  // hidden tab draws no frames.
  constructor(view, changed, signal) {
    const on = (target, type, handler) => target.addEventListener(type, handler, { signal });
    const canvas = find("game");
    const pause = (value) => {
      this.paused = value;
      this.#keys.clear();
      changed();
    };
    const press = (name) => (name === "pause" ? pause(!this.paused) : (this.#pressed[name] = true));
    const place = (event) => {
      const box = canvas.getBoundingClientRect();
      const { width, height } = view.film;
      return [((event.clientX - box.left) / box.width) * width, ((event.clientY - box.top) / box.height) * height];
    };
    on(window, "keydown", (event) => {
      if (event.ctrlKey || event.metaKey || !(event.code in PUSHES || event.code in BUTTONS)) return;
      event.preventDefault();
      if (event.code in PUSHES) {
        this.#keys.add(event.code);
        this.#toward = null;
      } else if (!event.repeat) press(BUTTONS[event.code]);
    });
    on(window, "keyup", (event) => this.#keys.delete(event.code));
    on(window, "blur", () => pause(true));
    on(document, "visibilitychange", () => document.hidden && pause(true));
    on(canvas, "contextmenu", (event) => event.preventDefault());
    on(canvas, "mousedown", (event) => press(this.paused ? "pause" : event.button ? "berserk" : "missile"));
    on(canvas, "pointerdown", (event) => {
      if (event.pointerType === "mouse") return;
      event.preventDefault(); // no mouse events follow
      if (this.paused) pause(false);
      // A finger drags the ship from wherever it lands, so that it need not cover it.
      this.#grip = place(event).map((value, i) => view.scenes.at(-1).ship[i] - value);
    });
    on(canvas, "pointermove", (event) => {
      const grip = event.pointerType === "mouse" ? [0, 0] : this.#grip;
      const within = (value) => Math.round(Math.min(Math.max(value, 0), view.film.height));
      if (!this.#keys.size) this.#toward = place(event).map((value, i) => within(value + grip[i]));
    });
    for (const name of ["missile", "berserk", "pause"]) on(find(name), "pointerdown", () => press(name));
  }

  // The controls now. A button counts once.
  take() {
    const pushes = [...this.#keys].map((code) => PUSHES[code]);
    const [dx, dy] = [0, 1].map((i) => Math.sign(pushes.reduce((sum, push) => sum + push[i], 0)));
    const pressed = this.#pressed;
    this.#pressed = {};
    return { dx, dy, toward: this.#toward, paused: this.paused, ...pressed };
  }
}
