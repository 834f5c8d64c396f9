// Two panels, each of which finds a player and shows their profile. `sections/players.py` makes the data.
function showPlayers(root, data, drawScene) {
  const MOST_OPTIONS = 8;
  const MOST_MATCHES = 6;
  const make = (tag, properties = {}, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  };
  const fixed = (value, decimals) => (value || 0).toFixed(decimals).replace("-", "−");
  const whole = (value) => value.toLocaleString("en");
  // Python rounds a half to the even number, and the same rate must read alike everywhere on the page.
  const percent = new Intl.NumberFormat("en", { style: "percent", roundingMode: "halfEven" }).format;
  const note = (text) => text && make("p", { className: "note", textContent: text });

  function unpackTrait(entry) {
    if (!entry) return { estimate: null };
    const [estimate, lo, hi, truth, caution, aboveLo, aboveHi] = entry;
    return { estimate, lo, hi, truth, caution: data.cautions[caution], aboveLo, aboveHi };
  }
  const unpackRate = ([option, taken, offered, lo, hi]) => ({ option, taken, offered, lo: lo / 100, hi: hi / 100 });
  const unpackPlayer = ([id, kind, sessions, traits, totals, rates]) => ({
    id, kind: data.kinds[kind], sessions, traits: traits.map(unpackTrait), totals, rates: rates.map(unpackRate),
  });

  // `marks` maps each class of mark to its place, or to its two ends.
  function row(label, text, [low, high], marks) {
    const at = (value) => 100 * Math.min(Math.max((value - low) / (high - low || 1), 0), 1);
    const track = make("span", { className: "track", ariaHidden: "true" });
    for (const [className, [from, to]] of Object.entries(marks)) {
      if (from === null || from === undefined) continue;
      const mark = track.appendChild(make("i", { className }));
      mark.style.left = `${at(from)}%`;
      if (to !== undefined) mark.style.right = `${100 - at(to)}%`;
    }
    const name = make("span", { className: "label", textContent: label });
    const value = make("span", { className: "value", textContent: text });
    return make("div", { className: "row" }, name, value, track);
  }

  // A trait's own sentence on what was counted, with this player's totals in it.
  function evidenceOf(player, trait) {
    if (!player.totals.length || !trait.evidence) return "";
    const total = (_, name) => whole(player.totals[data.totals.indexOf(name)] ?? 0);
    const words = trait.evidence.replace(/\{(\w+)[^}]*\}/g, total).replace(/\b1 times/g, "once");
    return `This player ${words}.`;
  }

  function traitRows(player) {
    return player.traits.flatMap(({ estimate, lo, hi, truth, caution, aboveLo, aboveHi }, place) => {
      const trait = data.traits[place];
      if (estimate === null) return [row(trait.name, "not observed", [0, 1], {})];
      const inUnits = (value) => fixed(value, trait.decimals);
      const text = lo === null ? inUnits(estimate) : `${inUnits(estimate)} (${inUnits(lo)} to ${inUnits(hi)})`;
      const sentences = [];
      if (caution) sentences.push(`Caution: ${caution}.`);
      if (aboveLo === 0 && aboveHi === 100) {
        sentences.push(`That does not show their rank among ${player.kind.plural}.`);
      } else if (aboveLo !== null) {
        const shares = aboveLo === aboveHi ? `${aboveLo}%` : `${aboveLo}% to ${aboveHi}%`;
        sentences.push(`That is above ${shares} of ${player.kind.plural}.`);
      }
      if (truth !== null) sentences.push(`The true value is ${inUnits(truth)}.`);
      sentences.push(evidenceOf(player, trait));
      const marks = { crowd: player.kind.crowds[place] ?? [], interval: [lo, hi], dot: [estimate], truth: [truth] };
      return [row(trait.name, text, trait.span, marks), note(sentences.join(" ").trim())];
    });
  }

  // Both panels list the same options: those in which either player stands out most.
  function optionRows(player, pair) {
    const inTurn = Array.from({ length: MOST_OPTIONS }, (_, n) => pair.map((one) => one.rates[n]?.option)).flat();
    const options = [...new Set(inTurn.filter((option) => option !== undefined))].slice(0, MOST_OPTIONS);
    return options.map((option) => {
      const label = data.options[option];
      const rate = player.rates.find((one) => one.option === option);
      if (!rate) return row(label, player.rates.length < data.mostRates ? "never offered" : "not included", [0, 1], {});
      const { taken, offered, lo, hi } = rate;
      const usual = player.kind.rates[option];
      const text = `${whole(taken)} of ${whole(offered)}: ${percent(taken / offered)}, against ${percent(usual)}`;
      return row(label, text, [0, 1], { reference: [usual], interval: [lo, hi], dot: [taken / offered] });
    });
  }

  function replayOf(player) {
    if (!drawScene) return null;
    if (!Object.hasOwn(data.films, player.id)) return note(`To watch them, use: playtell report --player ${player.id}`);
    const controls = make("div", {}, make("button", { type: "button" }), make("input", { type: "range", ariaLabel: "Time" }), make("output"));
    const replay = make("div", { className: "replay" }, make("canvas", { role: "img", ariaLabel: "A replay of one of their sessions" }), controls);
    const bytes = Uint8Array.from(atob(data.films[player.id]), (letter) => letter.charCodeAt(0));
    new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json().then((film) => {
      const showScene = playReplay(replay, film, drawScene);
      showScene(film.scenes.length / 4); // the first scenes are empty
    });
    return replay;
  }

  const players = data.players.map(unpackPlayer);
  const pair = data.pair.map((id) => players.find((player) => player.id === id));
  const bodies = pair.map(() => make("div", { className: "chart", ariaLive: "polite" }));

  // The side that has not changed keeps its replay, so that it plays on.
  function draw(changedSide) {
    pair.forEach((player, side) => {
      const keptReplay = side === changedSide ? null : bodies[side].querySelector(".replay");
      const parts = [
        make("h3", { textContent: player.id }),
        note(`This is ${player.kind.singular}, with ${whole(player.sessions)} session${player.sessions === 1 ? "" : "s"}.`),
        ...traitRows(player),
      ];
      const options = optionRows(player, pair);
      if (options.length) {
        parts.push(make("h4", { textContent: `Offers taken, against all ${player.kind.plural}` }));
        if (player.totals.length) parts.push(note("These count only the offers that came to a decision."));
      }
      bodies[side].replaceChildren(...[...parts, ...options, keptReplay ?? replayOf(player)].filter(Boolean));
    });
  }

  pair.forEach((_, side) => {
    const matches = make("div", { className: "matches" });
    const search = make("input", { type: "search", placeholder: "Part of an id", autocomplete: "off" });
    const choose = (player) => {
      pair[side] = player;
      search.value = "";
      matches.replaceChildren();
      search.focus();
      draw(side);
    };
    search.oninput = () => {
      const wanted = search.value.trim().toLowerCase();
      const isExact = (one) => one.id.toLowerCase() === wanted;
      const found = wanted ? players.filter((one) => one.id.toLowerCase().includes(wanted)) : [];
      const buttons = [...new Set([...found.filter(isExact), ...found.slice(0, MOST_MATCHES)])].map((one) => make("button", { type: "button", textContent: one.id, onclick: () => choose(one) }));
      matches.replaceChildren(...buttons, wanted && !found.length ? "Nobody with that id is in this report." : "");
    };
    search.onkeydown = (event) => event.key === "Enter" && matches.querySelector("button")?.click();
    const label = make("label", {}, side ? "Compare with" : "Find a player", search);
    root.append(make("div", { className: "player" }, label, matches, bodies[side]));
  });
  draw();
}
