"""A guess at a log's mapping, from its columns' names and from how their cells go together."""

import fnmatch
import re
from collections import Counter
from collections.abc import Sequence

from warehouse.games.description import MAX_OPTIONS
from warehouse.logs.mapping import OPTION
from warehouse.logs.suggesting import vocabulary
from warehouse.logs.suggesting.sample import GAPS, LogSample
from warehouse.names import plain_name
from warehouse.query.catalog import literal

_YES, _NO = {"1", "true", "yes", "y", "t"}, {"0", "false", "no", "n", "f"}
_FEW = 12  # the most options that may be always on offer, and the most columns that are tried as the choice
_MOSTLY = 0.8  # the share of rows that must fit a guess, which leaves room for bad rows
_TRIED = 100  # rows that are tested to see whether a column lists the offer
_BETWEEN_ITEMS = re.compile(r"""["']?\s*[|;,\[\]]\s*["']?""")


def _is_yes(cell: str) -> bool:
    return cell.lower() in _YES


def _is_yes_or_no(values: set[str]) -> bool:
    return {value.lower() for value in values} <= _YES | _NO


def _lists(cell: str, item: str) -> bool:
    return cell != item and not cell.startswith("{") and item in _BETWEEN_ITEMS.split(cell)


def _may_affect_choice(name: str, cells: Sequence[str], choices: Sequence[str]) -> bool:
    """Tell whether a column could be a predictor.

    A constant is not, nor is what follows the choice or gives it away.
    """
    pairs, values = set(zip(choices, cells, strict=True)), set(cells)
    if re.search(vocabulary.AFTERWARDS, name) or len(pairs) == len(values) <= len(cells) / 2:
        return False
    values_by_choice = Counter(choice for choice, _ in pairs)
    if len(values_by_choice) == 2:
        return min(values_by_choice.values()) > 1
    return len(values) > 1


class MappingGuess:
    """A guessed mapping. `options` has the values for `playtell import`, and `used` the columns that they name."""

    def __init__(self, sample: LogSample) -> None:
        self._sample = sample
        self.options: dict[str, list[str]] = {}
        self.used: set[str] = set()
        self._keep_decision_events()
        self._map("player", self._unmapped(vocabulary.PLAYER)[:1])
        self._map("session", self._unmapped(vocabulary.SESSION)[:1] or self._blocks())
        clocks = [
            n for n in self._unmapped(vocabulary.TIMESTAMP) if sample.is_clock(n, needs_date=False)
        ]
        clocks += [
            n for n in self._unmapped(vocabulary.DATE) if sample.is_clock(n, needs_date=True)
        ]
        self._map("time", clocks[:1])
        if choice := self._shape():
            self._order()
            if "won" not in self.options:
                self._state(choice)
                self._map("result", self._unmapped(vocabulary.RESULT))

    def _map(self, option: str, values: Sequence[str]) -> None:
        if values:
            self.options.setdefault(option, []).extend(values)
            if option not in ("options", "missing"):
                self.used.update(values)

    def _unmapped(self, patterns: Sequence[str] = (".*",)) -> list[str]:
        return [name for name in self._sample.named(patterns) if name not in self.used]

    def _mapped_to(self, *options: str) -> list[str]:
        return [name for option in options for name in self.options.get(option, [])]

    def _where(self, name: str, value: str, kept: set[str]) -> None:
        self.options["where"] = [" AND ".join([*self._mapped_to("where"), f"{name} = {value}"])]
        self.used.add(name)
        self._sample.keep(name, kept)

    def _keep_decision_events(self) -> None:
        for name in self._unmapped(vocabulary.EVENT):
            events = self._sample.values(name)
            kept = {one for one in events if re.fullmatch(vocabulary.DECISION_EVENT, one, re.I)}
            if len(kept) == 1 and self._sample.distinct(name) > 1:
                self._where(name, literal(min(kept)), kept)
                return

    def _blocks(self) -> list[str]:
        """Find the column of blocks, if trials are counted anew in each block."""
        for block in self._unmapped(vocabulary.BLOCK):
            counters = [name for name in self._unmapped(vocabulary.ORDER) if name != block]
            if counters and not self._sample.determines(
                [*self._mapped_to("player"), counters[0]], block
            ):
                return [block]
        return []

    def _shape(self) -> str | None:
        """Map the choice and the offer, and return the column of the choice."""
        likely = self._unmapped([*vocabulary.CHOICE, *vocabulary.TAKEN])
        for name in [*likely, *self._unmapped()][:_FEW]:
            if self._try_listed(name) or (name in likely and self._try_long(name)):
                return name
        won = None if likely else self._try_attempts()
        if won:
            return won
        for name in likely or self._unmapped(vocabulary.SUCCESS):
            if self._try_yes_or_no(name) or (likely and self._try_wide(name)):
                return name
        for name in self._unmapped()[:_FEW]:
            if self._has_columns_of_options(name) and self._try_wide(name):
                return name
        return None

    def _try_attempts(self) -> str | None:
        """Map a log of attempts, and return its column of wins, if one column names levels and one says who won."""
        sample, levels = self._sample, self._unmapped(vocabulary.LEVEL)[:1]
        for won in self._unmapped([*vocabulary.SUCCESS, *vocabulary.ENDING]) if levels else []:
            counts = [] if sample.says_won(won) else self._unmapped(vocabulary.TRIES)[:1]
            if sample.says_won(won) or (counts and all(map(str.isdigit, sample.values(won)))):
                self._map("level", levels)
                self._choose("won", won)
                self._map("attempts", counts)
                self._map("topic", self._unmapped(vocabulary.TOPIC)[:1])
                return won
        return None

    def _has_columns_of_options(self, name: str) -> bool:
        """Whether each of its values has a column, as `bus` and `car` have `price_bus` and `price_car`."""
        values = self._sample.values(name)
        if len(values) > _FEW or any(value.isdigit() for value in values):
            return False
        return any(columns.keys() == values for columns in self._families(sorted(values)).values())

    def _choose(self, option: str, name: str) -> None:
        self._map(option, [name])
        self._map("missing", sorted(GAPS.intersection(self._sample.columns[name])))
        self._sample.keep(name, self._sample.values(name))

    def _try_listed(self, chosen: str) -> bool:
        """Map the choice and the offer, if some column lists options that mostly include the chosen one."""
        for name in self._unmapped():
            pairs = self._sample.rows(chosen, name)
            rows = [(pick, cell) for pick, cell in pairs if pick not in GAPS][:_TRIED]
            found = sum(_lists(cell, pick) for pick, cell in rows)
            if found > _MOSTLY * len(rows):
                self._map("offered", [name])
                self._choose("chosen", chosen)
                return True
        return False

    def _try_long(self, picked: str) -> bool:
        """Map the long shape, if a column groups the rows with one yes each, and another names the options."""
        sample = self._sample
        if not _is_yes_or_no(sample.values(picked)):
            return False
        others = [name for name in self._unmapped([*vocabulary.ORDER, ".*"]) if name != picked]
        for decision in others:
            key = [*self._mapped_to("player", "session"), decision]
            rows = sample.rows(picked, *key)
            picks = Counter(tuple(group) for pick, *group in rows if _is_yes(pick))
            groups, with_one_pick = sample.distinct(*key), list(picks.values()).count(1)
            if groups > _MOSTLY * len(rows) or with_one_pick <= _MOSTLY * groups:
                continue
            apart = [name for name in others if sample.distinct(*key, name) == len(rows)]
            named = [name for name in sample.named(vocabulary.OPTION) if name in apart]
            if apart:
                self._map("decision", [decision])
                self._map("option", named[:1] or [min(apart, key=sample.distinct)])
                self._map("picked", [picked])
                if len(sample.values(picked)) > 1:  # or else a gap may stand for no
                    self._map("missing", sorted(GAPS.intersection(sample.columns[picked]) - {""}))
                self._keep_available()
                self._attributes(key, picked)
                return True
        return False

    def _keep_available(self) -> None:
        for name in self._unmapped(vocabulary.AVAILABLE)[:1]:
            values = self._sample.values(name)
            yes = set(filter(_is_yes, values))
            if yes and _is_yes_or_no(values):
                # --where reads true and yes as 1, but not their first letters.
                self._where(name, literal(min(yes)) if min(yes) in "yYtT" else "1", yes)

    def _attributes(self, key: Sequence[str], picked: str) -> None:
        sample = self._sample
        for name in [name for name in sample.columns if name not in self.used]:
            if re.fullmatch(vocabulary.ROW_ID, name) or sample.determines(key, name):
                continue
            is_new = not any(
                sample.is_copy(name, other) for other in self._mapped_to("option", "attr")
            )
            if is_new and _may_affect_choice(name, sample.columns[name], sample.columns[picked]):
                self._map("attr", [name])

    def _try_yes_or_no(self, name: str) -> bool:
        """Map a single offer, if the column holds yes or no.

        Under a name such as `choice`, 0 and 1 are two arms instead.
        """
        values = self._sample.values(name)
        is_arms = values <= {"0", "1"} and name in self._sample.named(vocabulary.CHOICE)
        if is_arms or not _is_yes_or_no(values):
            return False
        self._map("offer", [name])
        self._choose("picked", name)
        return True

    def _try_wide(self, chosen: str) -> bool:
        """Map the wide shape, in which options are flagged in columns of their own, or else are always on offer."""
        options = sorted(self._sample.values(chosen), key=lambda option: (len(option), option))
        families = self._families(options)
        flags = [pattern for pattern in families if self._is_flags(chosen, families[pattern])][:1]
        always = [one for one in options if not (flags and one in families[flags[0]])]
        if len(options) < 2 or len(always) > _FEW or "," in "".join(always):
            return False
        if self._is_among_columns(chosen):
            return False
        self._map("offered", flags)
        self._map("options", [",".join(always)] if always else [])
        self._choose("chosen", chosen)
        choices = self._sample.columns[chosen]
        for pattern, columns in families.items():
            cells = [cell for name in columns.values() for cell in self._sample.columns[name]]
            picks = [str(choice == option) for option in columns for choice in choices]
            if pattern in flags:
                self.used.update(fnmatch.filter(self._sample.columns, pattern.replace(OPTION, "*")))
            elif _may_affect_choice(pattern, cells, picks):
                self._map("attr", [pattern])
                self.used.update(columns.values())
        return True

    def _is_among_columns(self, chosen: str) -> bool:
        """Whether columns such as `left` and `right` name the options of each row."""
        sample, options = self._sample, self._sample.values(chosen)
        alike = (name for name in self._unmapped() if options & sample.values(name))
        slots = [name for name in alike if not sample.determines([name], chosen)]
        return 1 < len(slots) < len(options) and all(
            pick in offer for pick, *offer in sample.rows(chosen, *slots) if pick in options
        )

    def _families(self, options: Sequence[str]) -> dict[str, dict[str, str]]:
        """Find the patterns such as `fare{option}` that fit several options, with the column of each option."""
        families: dict[str, dict[str, str]] = {}
        names = [name for name in self._sample.columns if name not in self.used]
        for option in options[:MAX_OPTIONS]:
            label = re.escape(plain_name(option))
            if number := re.search(r"(?<=\D)\d+$", option):
                label += f"|{number[0]}"
            word = re.compile(rf"(?<![^\W_])({label})(?![^\W_])|(?<=\D)(?=\d)({label})$")
            for name in names:
                if word.search(name) and not word.fullmatch(name):
                    families.setdefault(word.sub(OPTION, name, count=1), {})[option] = name
        return {pattern: columns for pattern, columns in families.items() if len(columns) > 1}

    def _is_flags(self, chosen: str, columns: dict[str, str]) -> bool:
        """Tell whether columns are flags: the chosen option's is always up, and the others' are sometimes down."""
        # Each pair says whether the option was chosen, and whether its flag was up.
        seen = {
            (choice == option, cell.lower() not in _NO and cell not in GAPS)
            for option, name in columns.items()
            for choice, cell in self._sample.rows(chosen, name)
            if choice not in GAPS
        }
        values = {value for name in columns.values() for value in self._sample.values(name)}
        is_counts = _is_yes_or_no({value for value in values if not re.fullmatch(r"\d", value)})
        return is_counts and seen == {(True, True), (False, True), (False, False)}

    def _order(self) -> None:
        """Map a counter whose value identifies a decision within a session.

        If rows were saved twice, it is also the key.
        """
        sample = self._sample
        decision = self._mapped_to("decision") or list(sample.columns)
        for name in sample.named(vocabulary.ORDER):
            key = [*self._mapped_to("player", "session"), name]
            cells = sample.columns[name]
            if all(map(str.isdigit, cells)) and sample.determines(key, *decision):
                self._map("order", [name])
                if "decision" not in self.options and sample.distinct(*key) < len(cells):
                    self._map("key", [name])
                return

    def _state(self, choice: str) -> None:
        sample, terms = self._sample, vocabulary.TERMS_OF_OFFER if "offer" in self.options else ()
        key = self._mapped_to("player", "session", "decision")
        for name in self._unmapped([*vocabulary.STATE, *terms]):
            if "decision" in self.options and not sample.determines(key, name):
                continue
            if _may_affect_choice(name, sample.columns[name], sample.columns[choice]):
                self._map("state", [name])
