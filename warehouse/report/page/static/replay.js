// Plays a film of evenly spaced scenes, once it is started, with a button and a slider.
function playReplay(root, film, drawScene) {
  const [canvas, button, slider, clock] = ["canvas", "button", "input", "output"].map((tag) => root.querySelector(tag));
  const scenesPerSecond = film.fps / film.framesPerScene;
  const last = film.scenes.length - 1;
  let position = 0;
  let before = null;
  let playing = false;

  function show(at) {
    position = Math.min(Math.max(at, 0), last);
    const index = Math.floor(position);
    drawScene(canvas.getContext("2d"), film, film.scenes[index], film.scenes[Math.min(index + 1, last)], position - index);
    slider.value = position;
    clock.value = `${(position / scenesPerSecond).toFixed(1)} s`;
  }

  function tick(now) {
    if (!playing || !canvas.isConnected) return (before = null);
    show(position + (Math.min(now - (before ?? now), 100) / 1000) * scenesPerSecond);
    before = now;
    if (position === last) setPlaying(false);
    requestAnimationFrame(tick);
  }

  function setPlaying(value) {
    if (value && position === last) show(0);
    if (value && before === null) requestAnimationFrame(tick);
    playing = value;
    button.textContent = playing ? "Pause" : "Play";
  }

  Object.assign(canvas, { width: film.width, height: film.height });
  Object.assign(slider, { max: last, step: "any", oninput: () => show(Number(slider.value)) });
  slider.onpointerdown = () => setPlaying(false);
  button.onclick = () => setPlaying(!playing);
  setPlaying(false);
  show(0);
  return show;
}
