// How to play, which every page and the pause screen can show.
import { find, make, text } from "./page.js";

const LEGEND = [
  ["drone", "weak"], ["dart", "fast"], ["gunner", "tough"], ["sniper", "aims"], ["warden", "fires fans"],
  ["bullet", "costs 5 HP"], ["orb", "collect it"], ["gun", "upgrade"], ["missile", "refill"],
];

export function instructions() {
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
