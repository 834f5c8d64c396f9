// Draws the scenes of scenes.py on a canvas. It knows what things look like, and no rule of play.
// Every kind of thing has its own shape, so colour is never the only way to tell.

// Outlines for a thing one unit wide, as the right half from top to bottom.
const OUTLINES = {
  ship: [[0, -0.52], [0.08, -0.3], [0.13, -0.02], [0.3, 0.08], [0.33, -0.1], [0.38, 0.12], [0.5, 0.3], [0.2, 0.28], [0.14, 0.38], [0, 0.32]],
  drone: [[0, -0.3], [0.5, -0.45], [0.32, 0.1], [0, 0.5]],
  dart: [[0, -0.2], [0.42, -0.6], [0, 0.65]],
  gunner: [[0, -0.3], [0.2, -0.42], [0.5, -0.3], [0.5, 0.5], [0.32, 0.5], [0.3, 0.16], [0, 0.26]],
  sniper: [[0, -0.5], [0.5, -0.1], [0.08, 0.25], [0.08, 0.65], [0, 0.65]],
  warden: [[0, -0.44], [0.26, -0.44], [0.5, 0], [0.26, 0.44], [0.1, 0.34], [0, 0.48]],
  boss: [[0, -0.3], [0.2, -0.2], [0.5, -0.34], [0.46, 0.18], [0.32, 0.34], [0.26, 0.1], [0.14, 0.18], [0, 0.36]],
};
const COLOURS = {
  ship: "#58b4ff", drone: "#9db2d9", dart: "#c3d98a", gunner: "#f0a93c", sniper: "#ee6fa8", warden: "#b083f0",
  boss: "#f0625d", orb: "#5ee6a8", gun: "#ffd75e", missile: "#7cd7ff", dark: "#0a0e1e", text: "#e6ecfa",
};
const BURST_FRAMES = 28;

function disc(pen, x, y, radius, fill) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = fill;
  pen.fill();
}

function ring(pen, x, y, radius, stroke, width) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { strokeStyle: stroke, lineWidth: width });
  pen.stroke();
}

function glow(pen, x, y, radius, colour) {
  const light = pen.createRadialGradient(x, y, 0, x, y, radius);
  light.addColorStop(0, colour);
  light.addColorStop(1, `${colour.slice(0, 7)}00`);
  disc(pen, x, y, radius, light);
}

function polygon(pen, points, fill) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.closePath();
  pen.fillStyle = fill;
  pen.fill();
}

function write(pen, text, x, y, align = "left", colour = COLOURS.text, size = 13) {
  Object.assign(pen, { font: `bold ${size}px system-ui, sans-serif`, textAlign: align, fillStyle: colour });
  pen.fillText(text, x, y);
}

function gauge(pen, x, y, width, height, share, fill) {
  for (const [part, colour] of [[1, "#ffffff26"], [Math.max(share, 0), fill]]) {
    pen.beginPath();
    pen.roundRect(x, y, width * part, height, height / 2);
    pen.fillStyle = colour;
    pen.fill();
  }
}

function drawCraft(pen, name, x, y, width, colour = COLOURS[name], bank = 0) {
  const right = OUTLINES[name];
  const whole = [...right, ...right.map(([u, v]) => [-u, v]).reverse()];
  const placed = (scale) => whole.map(([u, v]) => [x + u * width * scale * (1 - Math.abs(bank)), y + (v + u * bank) * width * scale]);
  const hull = pen.createLinearGradient(x - width / 2, y - width / 2, x + width / 2, y + width / 2);
  hull.addColorStop(0, colour);
  hull.addColorStop(1, "#1b2140");
  polygon(pen, placed(1), hull);
  Object.assign(pen, { strokeStyle: colour, lineWidth: 2, lineJoin: "round" });
  pen.stroke();
  polygon(pen, placed(0.5), "#0a0e1e99");
  disc(pen, x, y, Math.max(width / 16, 2.5), "#fff");
}

function drawMissile(pen, x, y, fill) {
  polygon(pen, [[0, -9], [3, -4], [3, 3], [6, 8], [-6, 8], [-3, 3], [-3, -4]].map(([u, v]) => [x + u, y + v]), fill);
}

function drawPickup(pen, kind, x, y, frame = 0) {
  const pulse = Math.sin(frame / 6);
  glow(pen, x, y, 22 + 2 * pulse, `${COLOURS[kind]}66`);
  if (kind === "orb") return ring(pen, x, y, 8 + pulse, COLOURS.orb, 4);
  pen.beginPath();
  pen.roundRect(x - 13, y - 13, 26, 26, 5);
  pen.fillStyle = COLOURS[kind];
  pen.fill();
  if (kind === "missile") return drawMissile(pen, x, y, COLOURS.dark);
  for (const up of [-5, 3]) {
    polygon(pen, [[0, -4], [8, 3], [8, 7], [0, 0], [-8, 7], [-8, 3]].map(([u, v]) => [x + u, y + v + up]), COLOURS.dark);
  }
}

function drawBullet(pen, x, y, vx, vy) {
  const [u, v] = [vx, vy].map((part) => (5 * part) / (Math.hypot(vx, vy) || 1));
  polygon(pen, [[x - v, y + u], [x + v, y - u], [x - 4.5 * u, y - 4.5 * v]], "#ff4d5e77");
  disc(pen, x, y, 6.5, "#ff4d5e");
  disc(pen, x, y, 3.5, "#fff");
}

function drawSky(pen, { width, height }, frame) {
  pen.fillStyle = COLOURS.dark;
  pen.fillRect(-10, -10, width + 20, height + 20);
  ["#3b2a7a55", "#14507055", "#5a245044"].forEach((tint, i) => {
    glow(pen, (90 + i * 310) % width, ((i * 430 + frame * 0.3) % (height + 560)) - 280, 280, tint);
  });
  for (let i = 0; i < 70; i++) {
    const depth = 1 + (i % 3);
    pen.fillStyle = `#ffffff${["33", "55", "77"][depth - 1]}`;
    pen.fillRect((i * 197) % width, (i * i * 37 + frame * depth * 0.7) % height, depth / 1.6, depth * depth * 0.7);
  }
}

// What vanished on screen since the last scene goes out with a burst. `film.seen` remembers that scene.
function drawBursts(pen, film, scene, frame) {
  const { rules, seen } = film;
  const follows = seen && scene.frame >= seen.frame && scene.frame - seen.frame < 30;
  film.bursts = follows ? film.bursts.filter((burst) => frame - burst.frame < BURST_FRAMES) : [];
  for (const [x, y, , , kind, , serial] of follows ? seen.enemies : []) {
    if (y > 0 && y < film.height && x > 0 && x < film.width && !scene.enemies.some((e) => e[6] === serial)) {
      film.bursts.push({ x, y, frame, size: rules.enemyWidths[kind], colour: COLOURS[rules.enemies[kind]] });
    }
  }
  const gained = follows && ["orbs", "gun", "missiles"].find((name) => scene[name] > seen[name]);
  if (gained) {
    const label = { orbs: "+1", gun: "gun up", missiles: "+1 missile" }[gained];
    film.bursts.push({ x: scene.ship[0], y: scene.ship[1] - 40, frame, label });
  }
  film.seen = scene;
  for (const { x, y, size, colour, label, frame: began } of film.bursts) {
    const age = Math.min(Math.max((frame - began) / BURST_FRAMES, 0), 1);
    pen.globalAlpha = 1 - age;
    if (label) {
      write(pen, label, x, y - 24 * age, "center", COLOURS.orb, 16);
      continue;
    }
    glow(pen, x, y, size * (0.6 + age / 2), "#fff2c8cc");
    pen.fillStyle = colour;
    for (let i = 0; i < 12; i++) {
      const reach = size * Math.sqrt(age) * (0.7 + (i % 3) / 3);
      pen.fillRect(x + reach * Math.cos(i * 2.4), y + reach * Math.sin(i * 2.4), 4, 4);
    }
  }
  pen.globalAlpha = 1;
}

function drawShip(pen, film, scene, [x, y], bank, frame) {
  const flame = 16 + 5 * Math.sin(frame * 1.7);
  glow(pen, x, y + 28, 22, "#58b4ff88");
  polygon(pen, [[x - 6, y + 22], [x + 6, y + 22], [x, y + 24 + flame]], "#ffe2a8");
  if (scene.berserk) {
    glow(pen, x, y, 62, "#ffd75e88");
    ring(pen, x, y, 44, COLOURS.gun, 3);
  }
  pen.globalAlpha = scene.shield ? 0.55 : 1;
  drawCraft(pen, "ship", x, y, 68, scene.shield ? "#ff8a80" : scene.berserk ? COLOURS.gun : COLOURS.ship, bank);
  pen.globalAlpha = 1;
  ring(pen, x, y, film.rules.shipRadius, "#ffffffaa", 1.5);
}

function drawGauges(pen, film, scene) {
  const { rules, width, height } = film;
  const low = scene.hp <= rules.maxHp / 4;
  const charge = 1 - scene.recharge / rules.berserkCycle;
  pen.fillStyle = "#0a0e1ebb";
  pen.fillRect(0, 0, width, 44);
  write(pen, `HP ${scene.hp}${low ? "  LOW" : ""}`, 12, 19);
  gauge(pen, 12, 26, 140, 9, scene.hp / rules.maxHp, low ? "#ff4d5e" : COLOURS.orb);
  write(pen, "MISSILES", width / 2, 16, "center", COLOURS.text, 11);
  for (let i = 0; i < rules.maxMissiles; i++) {
    drawMissile(pen, width / 2 + 17 * (i - 2.5), 30, i < scene.missiles ? COLOURS.missile : "#ffffff22");
  }
  const state = scene.berserk ? "ON" : scene.recharge ? `${Math.ceil(scene.recharge / film.fps)} s` : "READY";
  write(pen, `BERSERK ${state}`, width - 12, 19, "right", charge < 1 ? COLOURS.text : COLOURS.gun);
  gauge(pen, width - 152, 26, 140, 9, charge, charge < 1 ? "#a08a4a" : COLOURS.gun);
  write(pen, `${scene.kills} down   ${scene.orbs} orb${scene.orbs === 1 ? "" : "s"}`, 12, height - 10);
  write(pen, `${Math.ceil((film.capFrames - scene.frame) / film.fps)} s`, width - 12, height - 10, "right");
  const boss = scene.enemies.find((enemy) => rules.enemies[enemy[4]] === "boss");
  if (boss) {
    write(pen, "BOSS", 12, 63, "left", COLOURS.boss);
    gauge(pen, 58, 53, width - 70, 10, boss[5] / 100, COLOURS.boss);
  }
}

// Draws the moment `share` of the way from `scene` to `next`.
function drawScene(pen, film, scene, next, share) {
  const { rules, width, height } = film;
  const frames = share * (next.frame - scene.frame);
  const frame = scene.frame + frames;
  const between = (from, to) => [0, 1].map((i) => from[i] + (to[i] - from[i]) * share);
  const onward = ([x, y, vx, vy]) => [x + (vx * frames) / 10, y + (vy * frames) / 10];
  const hurt = Math.max(2 * (scene.shield / rules.shieldFrames) - 1, 0);
  const shake = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 6 * hurt;
  pen.save();
  pen.scale(pen.canvas.width / width, pen.canvas.height / height);
  pen.save();
  pen.translate(shake * Math.sin(frame * 2.1), shake * Math.cos(frame * 2.9));
  drawSky(pen, film, frame);
  for (const pickup of scene.pickups) {
    const later = next.pickups.find((other) => other[3] === pickup[3]) ?? pickup;
    drawPickup(pen, rules.pickups[pickup[2]], ...between(pickup, later), frame);
  }
  pen.fillStyle = scene.berserk ? COLOURS.gun : "#9be1ff";
  for (const [x, y] of scene.shots) {
    for (let i = 0; i <= scene.gun; i++) pen.fillRect(x - 1.5 + 5 * i - 2.5 * scene.gun, y - rules.shotSpeed * frames - 14, 3, 24);
  }
  for (const enemy of scene.enemies) {
    const [x, y] = onward(enemy);
    const [kind, size] = [rules.enemies[enemy[4]], rules.enemyWidths[enemy[4]]];
    const struck = film.seen?.enemies.some((before) => before[6] === enemy[6] && before[5] > enemy[5]);
    drawCraft(pen, kind, x, y, size, struck ? "#ffffff" : COLOURS[kind]);
    if (enemy[5] < 100 && kind !== "boss") gauge(pen, x - size / 2, y - size / 2 - 10, size, 4, enemy[5] / 100, "#fff");
  }
  drawBursts(pen, film, scene, frame);
  const place = between(scene.ship, next.ship);
  drawShip(pen, film, scene, place, (next.ship[0] - scene.ship[0]) / (next.frame - scene.frame || 1) / 30, frame);
  for (const bullet of scene.bullets) drawBullet(pen, ...onward(bullet), bullet[2], bullet[3]);
  if (scene.blast) ring(pen, ...place, (rules.blastFrames - scene.blast + frames) * 28, "#7cd7ff99", 14);
  pen.restore();
  if (hurt) {
    Object.assign(pen, { strokeStyle: `rgb(255 60 80 / ${hurt * 0.7})`, lineWidth: 24 });
    pen.strokeRect(0, 0, width, height);
  }
  drawGauges(pen, film, scene);
  pen.restore();
}
