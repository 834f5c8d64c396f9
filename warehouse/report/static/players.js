// Two panels, each of which finds a player and shows their profile. `sections/players.py` makes the data.
function showPlayers(root, data, drawScene) {
  const SHOWN = 8;
  const make = (tag, properties = {}, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children.filter(Boolean));
    return element;
  };
  const fixed = (value, digits) => (Number(value.toFixed(digits)) || 0).toFixed(digits).replace("-", "−");
  const percent = (value) => `${Math.round(100 * value)}%`;
  const note = (text) => text && make("p", { className: "note", textContent: text });

  function row(label, text, [low, high], marks) {
    const at = (value) => 100 * Math.min(Math.max((value - low) / (high - low || 1), 0), 1);
    const track = make("span", { className: "track", ariaHidden: "true" });
    for (const [className, [from, to]] of Object.entries(marks)) {
      if (from === null || from === undefined) continue;
      const mark = track.appendChild(make("i", { className }));
      mark.style.left = `${at(from)}%`;
      if (to !== undefined) mark.style.right = `${100 - at(to)}%`;
    }
    const [name, value] = [["label", label], ["value", text]].map(([className, textContent]) => make("span", { className, textContent }));
    return make("div", { className: "row" }, name, value, track);
  }

  // `crowd` has the population's percentiles. Ties count for half.
  function standing(crowd, value) {
    return crowd.reduce((sum, one) => sum + (one < value) + (one === value) / 2, 0) / crowd.length;
  }

  function traitRows(player, group) {
    return data.traits.flatMap((trait, k) => {
      const [estimate, lo, hi, truth, caution] = player.traits[k] ?? [null];
      const crowd = group.traits[k];
      if (estimate === null || !crowd) return player.traits.length ? [row(trait.name, "not observed", [0, 1], {})] : [];
      const digits = Math.max(0, 2 - Math.floor(Math.log10(trait.span[1] - trait.span[0] || 1) + 0.5));
      const text = fixed(estimate, digits) + (lo === null ? "" : ` (${fixed(lo, digits)} to ${fixed(hi, digits)})`);
      const places = [...new Set((lo === null ? [estimate] : [lo, hi]).map((value) => percent(standing(crowd, value))))];
      const evidence = trait.evidence.replace(/\{(\w+)[^}]*\}/g, (_, name) => (player.totals[data.totals.indexOf(name)] ?? 0).toLocaleString("en")).replace(/\b1 times/g, "once");
      const said = [
        data.cautions[caution] && `Caution: ${data.cautions[caution]}.`,
        group.size > 4 && `Above ${places.join(" to ")} of ${group.plural}.`,
        truth !== null && `The truth is ${fixed(truth, digits)}.`,
        player.totals.length && evidence && `${evidence[0].toUpperCase()}${evidence.slice(1)}.`,
      ];
      const marks = { crowd: [crowd[10], crowd[90]], interval: [lo, hi], dot: [estimate], truth: [truth] };
      return [row(trait.name, text, trait.span, marks), note(said.filter(Boolean).join(" "))];
    });
  }

  // Both panels list the same options: those in which either player stands out most.
  function optionRows(player, group, pair) {
    const ranked = Array.from({ length: SHOWN }, (_, n) => pair.map((one) => one.rates[n]?.[0])).flat();
    return [...new Set(ranked.filter((option) => option !== undefined))].slice(0, SHOWN).map((option) => {
      const [, taken, offered, lo, hi] = player.rates.find((rate) => rate[0] === option) ?? [];
      const label = data.options[option];
      if (!offered) return row(label, player.rates.length < data.mostRates ? "never offered" : "not included", [0, 1], {});
      const usual = group.rates[option];
      const text = `${taken.toLocaleString("en")} of ${offered.toLocaleString("en")}: ${percent(taken / offered)}, against ${percent(usual)}`;
      return row(label, text, [0, 1], { reference: [usual], interval: [lo / 100, hi / 100], dot: [taken / offered] });
    });
  }

  function replayOf(player) {
    if (!Object.hasOwn(data.films, player.id)) return data.hasFilms && note(`To watch them, run: playtell report --player ${player.id}`);
    const controls = make("div", {}, make("button", { type: "button" }), make("input", { type: "range", ariaLabel: "Time" }), make("output"));
    const replay = make("div", { className: "replay" }, make("canvas", { role: "img", ariaLabel: "A replay of one of their sessions" }), controls);
    const bytes = Uint8Array.from(atob(data.films[player.id]), (letter) => letter.charCodeAt(0));
    new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json().then((film) => {
      playReplay(replay, film, drawScene)(film.scenes.length / 4);
    });
    return replay;
  }

  const players = data.players.map(([id, name, group, sessions, traits, totals, rates]) => ({ id, name: name ?? id, group, sessions, traits, totals, rates }));
  const pair = data.pair.map((id) => players.find((player) => player.id === id));
  const bodies = pair.map(() => make("div", { className: "chart", ariaLive: "polite" }));

  function draw(changed) {
    pair.forEach((player, side) => {
      const group = data.groups[player.group];
      const options = optionRows(player, group, pair);
      const replay = side === changed || changed === undefined ? replayOf(player) : bodies[side].querySelector(".replay") ?? replayOf(player);
      const parts = [
        make("h3", { textContent: player.name }),
        note(`${group.singular}, with ${player.sessions.toLocaleString("en")} session${player.sessions === 1 ? "" : "s"}.`),
        ...traitRows(player, group),
        options.length && make("h4", { textContent: `What they took when it was offered, against all ${group.plural}` }),
        options.length && note(`The upright line is all ${group.plural}.${player.totals.length ? " These count only the offers that came to a decision." : ""}`),
        ...options,
        replay,
      ];
      bodies[side].replaceChildren(...parts.filter(Boolean));
    });
  }

  pair.forEach((_, side) => {
    const matches = make("div", { className: "matches" });
    const search = make("input", { type: "search", placeholder: "Part of a name", autocomplete: "off" });
    const choose = (player) => {
      pair[side] = player;
      search.value = "";
      matches.replaceChildren();
      search.focus();
      draw(side);
    };
    search.oninput = () => {
      const wanted = search.value.trim().toLowerCase();
      const isExact = (one) => [one.id, one.name].some((name) => name.toLowerCase() === wanted);
      const found = wanted ? players.filter((one) => `${one.name}\n${one.id}`.toLowerCase().includes(wanted)) : [];
      const buttons = [...new Set([...found.filter(isExact), ...found.slice(0, 6)])].map((one) => make("button", { type: "button", textContent: one.name, onclick: () => choose(one) }));
      matches.replaceChildren(...buttons, wanted && !found.length ? "Nobody of that name is in this report." : "");
    };
    search.onkeydown = (event) => event.key === "Enter" && matches.querySelector("button")?.click();
    const label = make("label", {}, side ? "Compare with" : "Find a player", search);
    root.append(make("div", { className: "player" }, label, matches, bodies[side]));
  });
  draw();
}
