"""The report's glossary. A definition is shown in the first place that uses its term."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Definition(NamedTuple):
    """A term, what it means, and a pattern for its other forms if it has any."""

    term: str
    meaning: str
    pattern: str = ""

    def is_used_in(self, text: str) -> bool:
        pattern = self.pattern or rf"{re.escape(self.term)}s?(?![\w`-])"
        return bool(re.search(rf"(?<![\w`-])(?:{pattern})", text, re.IGNORECASE))


def _reader(name: str, meaning: str) -> Definition:
    """A reader's id may go on to name its model or its set-up, as in `likelihood-one-rate`."""
    return Definition(f"`{name}`", meaning, rf"`{name}(?!-large)(?:-[^`]*)?`")


_GENERAL = (
    Definition("trait", "A number that is true of a player, such as how readily they take risks."),
    Definition("session", "One player's one stretch of play."),
    Definition("bot", "A simulated player. Its true traits are known, because we set them."),
    Definition("reader", "A method that estimates a player's traits from their play."),
    Definition("profile", "The estimates of one player's traits, from all their sessions."),
    Definition("plug-in", "Your file that describes a game, and models of how it is played."),
    Definition("family", "Bots that are built in the same way.", r"famil(?:y|ies)\b"),
    Definition(
        "run", "One execution of an experiment.", r"runs\b(?! from)|(?:a|one|smaller|each|1) run\b"
    ),
    Definition(
        "the paper",
        "Lu, Yuan and Wang (2026), “Beyond Asking: A Pipeline for Personalized Game Generation "
        "that Reads Players from Behavior”. Its game is not this one, so its figures only give context.",
    ),
)
_UNCERTAINTY = (
    Definition(
        "credible interval",
        "A range that holds the true value with the stated probability, if the model is right.",
    ),
    Definition(
        "confidence interval",
        "A range made so that it holds the true value in the stated share of repeated studies.",
    ),
    Definition(
        "Bonferroni correction",
        "When several comparisons are made, each is judged more strictly, so that the chance of "
        "any false finding stays under 5%. Intervals widened in this way are called simultaneous.",
        r"Bonferroni|simultaneous|after correction",
    ),
    Definition("false discovery rate", "The share of findings that are expected to be chance."),
    Definition(
        "paired", "Compared within each player, which cancels the differences between them."
    ),
    Definition(
        "not distinguished",
        "The data do not show a difference. That does not prove that there is none.",
    ),
    Definition(
        "rank correlation (ρ)",
        "Spearman's measure of how well two rankings agree: 1 is perfectly, and 0 is by chance.",
        r"ρ|rank correlation|rho\b",
    ),
    Definition("mean absolute error", "The average distance between an estimate and the truth."),
    Definition("coverage", "The share of intervals that hold the true value."),
    Definition(
        "contraction", "The share of the variance between players that an estimate removes."
    ),
    Definition("held-out", "Kept apart from the data that a model learnt from.", r"held[- ]out"),
    Definition(
        "AUC",
        "How often a classifier ranks a case of one kind above a case of the other. "
        "0.5 is chance, and 1 is always.",
    ),
    Definition("classifier", "A model that is trained to tell two kinds of case apart."),
)
_MODELS = (
    Definition(
        "hierarchical model",
        "A model in which each player has values of their own, drawn from a distribution that is "
        "estimated from everyone. A player with little data is shrunk toward the rest.",
        r"hierarchical",
    ),
    Definition("population", "The distribution of values among all the players."),
    Definition("prior", "The values that are thought plausible before any play is seen."),
    Definition(
        "posterior",
        "The values that are plausible once the play has been seen.",
        r"posteriors?(?![\w`-]| predictive)",
    ),
    Definition(
        "normal scale", "The scale on which a trait's prior is a standard normal distribution."
    ),
    Definition(
        "softmax", "Probabilities in proportion to the exponential of each option's weight."
    ),
    Definition(
        "session effect",
        "How a player differs in one session from their usual self, beyond chance.",
        r"session effect|moods?\b",
    ),
    Definition(
        "log evidence",
        "The logarithm of the probability that a model gives to all the choices, averaged over its "
        "prior (the marginal likelihood). Higher is better, and needless flexibility lowers it.",
        r"(?:log|most|more|less|by) evidence",
    ),
    Definition(
        "log loss",
        "The mean of −ln(the probability given to what happened). Lower is better.",
    ),
    Definition(
        "posterior predictive check",
        "Sessions are simulated from the fitted model, to see whether it does a thing as often as "
        "people did.",
    ),
    Definition(
        "one-step-ahead check",
        "Each real decision is predicted from the person's earlier ones, to see whether the model "
        "expects a thing as often as it happened.",
    ),
    Definition(
        "parameter recovery",
        "Simulating players with known traits, and checking that the estimates find those traits.",
    ),
    Definition(
        "reliability",
        "The share of the variance in a measurement that is due to lasting differences between "
        "players. It runs from 0 to 1, and grows with the amount of play that is measured.",
        r"reliabilit(?:y|ies)",
    ),
    Definition(
        "tendency",
        "A player's own liking for an option, or the effect that a column of the log has on them.",
        r"tendenc(?:y|ies)",
    ),
    Definition("conditional logit", "A logistic regression for a choice among several options."),
    Definition("logit", "One unit of log odds. It takes a chance of 50% to 73%.", r"logits\b"),
    Definition(
        "item response model",
        "A model in which the chance of a win depends on the player's skill less the level's difficulty.",
    ),
    Definition(
        "discrimination",
        "How much skill matters at a level. It is 1 for a usual level, and 0 for pure luck.",
    ),
    Definition(
        "Elo",
        "A rating that rises after each win and falls after each loss, by more if that was a surprise.",
    ),
    Definition("random intercept", "A player's own liking for an option, beyond everyone's."),
    Definition("random slope", "How much a column of the log, such as a price, sways one player."),
    Definition("log odds", "A scale for probabilities, on which adding 1 takes 50% to 73%."),
    Definition(
        "out-of-distribution flag",
        "A reader's warning that a session is unlike those that it was trained on.",
    ),
)
_EXPERIMENTS = (
    Definition("signature", "The one measure of play that should move with a trait."),
    Definition("cross-talk", "One trait moving the signature of another."),
    Definition(
        "bootstrap", "Repeating an analysis on resamples of its data.", r"bootstrap|resample"
    ),
    Definition("probe", "A short piece of the game that is built to show a trait."),
    Definition("band", "The range of results that counts as neither too easy nor too hard."),
    Definition(
        "flow score",
        "How far a session fell outside the band, in widths of the band. "
        "It is 0 inside the band, and 1.5 for a loss.",
    ),
    Definition(
        "staircase",
        "A rule that estimates no traits, and steps the difficulty up or down after each result.",
    ),
    Definition(
        "pacing", "Making the game easier or harder during a session, as it goes well or badly."
    ),
    Definition("regime", "Whether a subject is led to think that it is being measured."),
    Definition(
        "overt and covert",
        "A test is overt if the player knows that it is one, and covert if it looks like ordinary play.",
        r"c?overt\b",
    ),
    Definition("hider", "A bot that plays worse on purpose when it recognises a test."),
    Definition(
        "preamble",
        "The text before a prompt that tells a language model its regime. The canonical one names it "
        "outright, and a paraphrased one says so in other words.",
        r"preamble|canonical|paraphrase",
    ),
    Definition("nat", "A unit of information, equal to 1.44 bits."),
    Definition("token", "A piece of a word. Language models are priced by the token."),
    Definition(
        "worker", "A process that plays sessions. One driver process stores what they play."
    ),
    Definition("batch", "The sessions that are played and stored together.", r"batch(?:es)?\b"),
)
_READERS = (
    _reader(
        "likelihood",
        "The reader that estimates traits from the exact probability of each choice under the "
        "plug-in's model. A suffix names the model, if it is not the plug-in's first.",
    ),
    _reader("posterior", "A neural network that is trained on bots, and gives credible intervals."),
    _reader("linreg", "Linear regression on what was counted in play."),
    _reader("featreg", "Kernel ridge regression on what was counted in play."),
    _reader("featreg-large", "Kernel ridge regression, trained on more sessions."),
    _reader("rule", "Estimates each trait from its signature alone."),
    _reader("nn1", "Copies the traits of the training bot whose play is most alike."),
    _reader("knn5", "Averages the five training bots whose play is most alike."),
    _reader("gmm-soft", "Blends a few types of player, from a Gaussian mixture."),
    _reader("gmm-hard", "Picks the likeliest of a few types of player, from a Gaussian mixture."),
    _reader("embreg", "Regression on a language model's embedding of the session's transcript."),
    _reader("llm", "A language model that reads a transcript of the session."),
    _reader("level-only", "A control that sees no play, and so should score about 0."),
)
DEFINITIONS = (*_GENERAL, *_UNCERTAINTY, *_MODELS, *_EXPERIMENTS, *_READERS)


class Glossary:
    """Follows a reader down the page, and remembers which terms they have had defined."""

    def __init__(self, known: Iterable[Definition] = ()) -> None:
        self._known = set(known)

    def copy(self) -> "Glossary":
        return Glossary(self._known)

    def introduce(self, text: str) -> list[Definition]:
        """The definitions that a text newly needs, followed by any that those need in turn."""
        new = [one for one in DEFINITIONS if one not in self._known and one.is_used_in(text)]
        if not new:
            return []
        self._known.update(new)
        return new + self.introduce("\n".join(one.meaning for one in new))
