// Draws the scenes of scenes.py on a canvas. It knows what things look like, and no rule of play.

// Outlines for a thing one unit wide, as the right half from top to bottom.
const OUTLINES = {
  ship: [[0, -0.5], [0.1, -0.2], [0.14, 0.02], [0.5, 0.26], [0.5, 0.36], [0.12, 0.3], [0, 0.38]],
  drone: [[0, -0.3], [0.5, -0.45], [0.32, 0.1], [0, 0.5]],
  dart: [[0, -0.2], [0.42, -0.6], [0, 0.65]],
  gunner: [[0, -0.4], [0.5, -0.4], [0.5, 0.5], [0.3, 0.5], [0.3, 0.2], [0, 0.2]],
  sniper: [[0, -0.5], [0.5, -0.1], [0.08, 0.25], [0.08, 0.65], [0, 0.65]],
  warden: [[0, -0.44], [0.26, -0.44], [0.5, 0], [0.26, 0.44], [0, 0.44]],
  boss: [[0, -0.3], [0.2, -0.2], [0.5, -0.34], [0.46, 0.18], [0.32, 0.34], [0.26, 0.1], [0, 0.36]],
};
const COLOURS = {
  drone: "#8fa3c7", dart: "#b8c98a", gunner: "#e6a23c", sniper: "#e06c9f",
  warden: "#b083f0", boss: "#f0625d", orb: "#5ee6a8", gun: "#ffd75e", missile: "#7cc7ff",
};

function drawOutline(pen, name, x, y, width, fill) {
  const right = OUTLINES[name];
  const left = right.map(([u, v]) => [-u, v]).reverse();
  pen.beginPath();
  for (const [u, v] of [...right, ...left]) pen.lineTo(x + u * width, y + v * width);
  pen.closePath();
  pen.fillStyle = fill;
  pen.fill();
  pen.strokeStyle = "#ffffff88";
  pen.lineWidth = 1.5;
  pen.stroke();
}

function drawDisc(pen, x, y, radius, fill) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = fill;
  pen.fill();
}

function drawGauge(pen, x, y, width, share, fill) {
  pen.fillStyle = "#ffffff22";
  pen.fillRect(x, y, width, 6);
  pen.fillStyle = fill;
  pen.fillRect(x, y, width * share, 6);
}

function drawSky(pen, film, frame) {
  pen.fillStyle = "#0b1020";
  pen.fillRect(0, 0, film.width, film.height);
  pen.fillStyle = "#ffffff55";
  for (let i = 0; i < 60; i++) {
    const depth = 1 + (i % 3);
    const y = (i * i * 37 + frame * depth * 0.4) % film.height;
    pen.fillRect((i * 197) % film.width, y, depth / 1.5, depth / 1.5);
  }
}

function drawPickup(pen, kind, x, y) {
  if (kind === "orb") {
    drawDisc(pen, x, y, 9, COLOURS.orb);
    drawDisc(pen, x, y, 5, "#0b1020");
    return;
  }
  pen.fillStyle = COLOURS[kind];
  pen.fillRect(x - 11, y - 11, 22, 22);
  pen.fillStyle = "#0b1020";
  pen.fillText(kind[0].toUpperCase(), x - 5, y + 5);
}

function drawGauges(pen, film, scene) {
  const top = film.height - 12;
  drawGauge(pen, 12, top, 150, scene.hp / film.rules.maxHp, COLOURS.orb);
  drawGauge(pen, film.width - 162, top, 150, 1 - scene.recharge / film.rules.berserkCycle, COLOURS.gun);
  pen.fillStyle = "#dfe6f5";
  pen.fillText(`HP ${scene.hp}`, 12, top - 6);
  pen.fillText(`Missiles ${scene.missiles}`, film.width / 2 - 36, top + 6);
  pen.fillText("Berserk", film.width - 162, top - 6);
}

// Draws the moment `share` of the way from `scene` to `next`.
function drawScene(pen, film, scene, next, share) {
  const { rules } = film;
  const frames = share * (next.frame - scene.frame);
  const between = (from, to) => [0, 1].map((i) => from[i] + (to[i] - from[i]) * share);
  const onward = ([x, y, vx, vy]) => [x + (vx * frames) / 10, y + (vy * frames) / 10];
  pen.font = "bold 14px system-ui, sans-serif";
  drawSky(pen, film, scene.frame + frames);
  for (const pickup of scene.pickups) {
    const later = next.pickups.find((other) => other[3] === pickup[3]) ?? pickup;
    drawPickup(pen, rules.pickups[pickup[2]], ...between(pickup, later));
  }
  pen.fillStyle = scene.berserk ? COLOURS.gun : "#9be1ff";
  for (const [x, y] of scene.shots) pen.fillRect(x - 2, y - rules.shotSpeed * frames - 10, 4, 20);
  for (const enemy of scene.enemies) {
    const [x, y] = onward(enemy);
    const [kind, width] = [rules.enemies[enemy[4]], rules.enemyWidths[enemy[4]]];
    drawOutline(pen, kind, x, y, width, COLOURS[kind]);
    if (enemy[5] < 100) drawGauge(pen, x - width / 2, y - width / 2 - 10, width, enemy[5] / 100, "#fff");
  }
  const [x, y] = between(scene.ship, next.ship);
  if (scene.berserk) drawDisc(pen, x, y, 44, "#ffd75e44");
  drawOutline(pen, "ship", x, y, 68, scene.shield ? "#ff8a80" : "#4aa8ff");
  drawDisc(pen, x, y, 4, "#fff");
  for (const bullet of scene.bullets) {
    drawDisc(pen, ...onward(bullet), 6, "#ff4d5e");
    drawDisc(pen, ...onward(bullet), 3, "#fff");
  }
  if (scene.blast) {
    pen.beginPath();
    pen.arc(x, y, (rules.blastFrames - scene.blast + frames) * 28, 0, 2 * Math.PI);
    pen.strokeStyle = "#7cc7ffaa";
    pen.lineWidth = 8;
    pen.stroke();
  }
  drawGauges(pen, film, scene);
}
