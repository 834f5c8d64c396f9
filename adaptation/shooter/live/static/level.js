// Plays one level: sends the controls, and draws the server's scenes at the screen's own rate.
import { Controls } from "./controls.js";
import { find } from "./page.js";

const LAG_FRAMES = 1.5; // drawn this far behind, so that there is a scene on either side
const SEND_EVERY_MS = 14;
const ENDING_MS = 900;
export const ENDINGS = { WIN: "Level cleared", LOSS: "Shot down", TIMEOUT: "Time is up" };
export const SCRIPTED = `scripted=${Boolean(navigator.webdriver)}`;

function draw(view, elapsed) {
  const { film, scenes } = view;
  const canvas = find("game");
  const wanted = scenes.at(-1).frame - LAG_FRAMES;
  view.frame += (elapsed / 1000) * film.fps;
  view.frame += (wanted - view.frame) * (Math.abs(wanted - view.frame) > 8 ? 1 : 0.08);
  view.frame = Math.min(view.frame, scenes.at(-1).frame);
  while (scenes.length > 1 && scenes[1].frame <= view.frame) scenes.shift();
  const [scene, next = scene] = scenes;
  const width = Math.round(canvas.clientWidth * Math.min(devicePixelRatio, 2));
  if (canvas.width !== width) Object.assign(canvas, { width, height: (width * film.height) / film.width });
  const share = Math.max(view.frame - scene.frame, 0) / (next.frame - scene.frame || 1);
  drawScene(canvas.getContext("2d", { alpha: false }), film, scene, next, share);
  canvas.dataset.frame = scene.frame;
}

function begin(socket, view, signal) {
  let [sent, sentAt, before] = ["", 0, null];
  const send = () => {
    const message = JSON.stringify(controls.take());
    const news = message !== sent || /missile|berserk/.test(message);
    if (news && socket.readyState === WebSocket.OPEN) socket.send((sent = message));
    if (!view.ended) find("banner").textContent = controls.paused ? "Paused. Press P or tap to go on." : "";
  };
  const controls = new Controls(view, send, signal);
  controls.paused = document.hidden;
  const tick = (now) => {
    if (signal.aborted) return;
    if (now - sentAt >= SEND_EVERY_MS) {
      sentAt = now;
      send();
    }
    draw(view, now - (before ?? now));
    before = now;
    requestAnimationFrame(tick);
  };
  [find("page").hidden, find("stage").hidden] = [true, false];
  send();
  requestAnimationFrame(tick);
}

// Resolves with the state after the level.
export function playLevel() {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/play?${SCRIPTED}`);
  const view = { scenes: [], frame: 0, ended: null };
  const listeners = new AbortController();
  socket.onmessage = (event) => {
    const { setting, scene, state } = JSON.parse(event.data);
    if (scene) view.scenes.push(scene);
    if (setting) begin(socket, Object.assign(view, { film: setting }), listeners.signal);
    if (state) find("banner").textContent = ENDINGS[(view.ended = state).outcome];
  };
  return new Promise((resolve, reject) => {
    socket.onclose = ({ reason }) => {
      if (view.ended) setTimeout(resolve, ENDING_MS, view.ended);
      else reject(new Error(reason || "The connection dropped. An unfinished level does not count as a loss."));
    };
  }).finally(() => {
    listeners.abort();
    [find("page").hidden, find("stage").hidden] = [false, true];
  });
}
