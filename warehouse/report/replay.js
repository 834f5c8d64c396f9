// Plays a film of evenly spaced scenes in a loop, with a pause button and a slider.
function playReplay(root, film, drawScene) {
  const [canvas, button, slider, clock] = ["canvas", "button", "input", "output"].map((tag) => root.querySelector(tag));
  const scenesPerSecond = film.fps / film.framesPerScene;
  const last = film.scenes.length - 1;
  let position = 0;
  let before = null;
  let playing;
  const setPlaying = (value) => {
    playing = value;
    button.textContent = playing ? "Pause" : "Play";
  };
  Object.assign(canvas, { width: film.width, height: film.height });
  Object.assign(slider, { max: last, step: "any", oninput: () => (position = Number(slider.value)) });
  button.onclick = () => setPlaying(!playing);
  setPlaying(!matchMedia("(prefers-reduced-motion: reduce)").matches);

  function tick(now) {
    if (playing && before !== null) {
      position = (position + (Math.min(now - before, 100) / 1000) * scenesPerSecond) % (last || 1);
    }
    before = now;
    const index = Math.floor(position);
    const next = film.scenes[Math.min(index + 1, last)];
    drawScene(canvas.getContext("2d"), film, film.scenes[index], next, position - index);
    slider.value = position;
    clock.value = `${(position / scenesPerSecond).toFixed(1)} s`;
    requestAnimationFrame(tick);
  }
  requestAnimationFrame(tick);
}
