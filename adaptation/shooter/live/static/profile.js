// A player's profile: each trait on a scale, and what the latest level added to it.
import { make, text } from "./page.js";

const figure = (value) => value.toFixed(2);

function scale({ estimate, lo, hi, ends, known }) {
  const [band, mark] = [make("i.band"), make("i.mark")];
  Object.assign(band.style, { left: `${100 * lo}%`, width: `${100 * (hi - lo)}%` });
  mark.style.left = `${100 * estimate}%`;
  return [text("div.scale", estimate !== null && band, known && mark), text("div.ends", ends.map((end) => text("span", end)))];
}

// One level's figure is drawn towards the middle, so beside the profile's it would mislead. Its direction does not.
function added({ estimate, before, alone, ends }) {
  if (before === null || estimate === null) return "";
  if (alone === null) return " That added nothing to your earlier levels.";
  const side = Math.abs(alone - 0.5) < 0.1 ? "the middle" : `“${ends[Number(alone > 0.5)]}”`;
  const effect = figure(before) === figure(estimate) ? "stayed at" : `went from ${figure(before)} to`;
  return ` That points to ${side}. With your earlier levels, the figure ${effect} ${figure(estimate)}.`;
}

function trait(row) {
  const { estimate, lo, hi, known } = row;
  const range = estimate !== null && text("span.quiet", ` (likely ${figure(lo)} to ${figure(hi)})`);
  const value = text("span", text("b", known ? figure(estimate) : "can't tell yet"), range);
  const card = text(
    "div.trait",
    text("div.row", text("b", row.title), value),
    scale(row),
    text("p.quiet", `In the last level, your ship ${row.evidence}.`, known && added(row)),
  );
  card.dataset.trait = row.trait;
  return card;
}

export function profile({ profile, sessions }) {
  const odd = "Your last level was unlike the play that this program learnt from, so it counts for less, and the bars may be further off than they look.";
  const links = sessions.map((id, i) => [" ", make("a", { href: `/watch/${id}` }, `level ${i + 1}`)]);
  return make(
    "section.card",
    { id: "profile" },
    text("h2", sessions.length > 1 ? `How you play, over ${sessions.length} levels` : "How you play"),
    profile.map(trait),
    profile[0].unfamiliar && text("p.warning", odd),
    text("p.quiet", "These are a program's estimates. It learnt from computer players and has not been checked on people. Each blue bar is where it thinks you are, 9 times in 10."),
    text("p", "Watch again:", links.slice(-10).flat()),
  );
}
