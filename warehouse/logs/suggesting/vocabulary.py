"""The names that logs give their columns. In a tuple of patterns, the likeliest comes first."""

from warehouse.logs.parsing import counters

_ID = "_?(id|name|code|n|no|nr|num|number|index|idx)?"

PLAYER = (
    f"(player|participant|subject|subj|sub|user|person|respondent|worker){_ID}",
    f"(account|customer|student|agent|model|draft){_ID}|prolific_p?id|resp(onse)?_?id|pid|uid",
    "id|who",
    "sheet",
)
SESSION = (f"(session|sess|visit){_ID}", f"(run|match|episode|day){_ID}|game_?id")
BLOCK = (f"(block|game|round){_ID}|.*blocks?\\.thisn",)
TIMESTAMP = (counters.TIMESTAMP,)
DATE = (counters.TIME, "(start_?)?date|.*_time")
ORDER = (counters.COUNTER.pattern, "(decision|step|pick)_?(n|no|nr|num|number|index|idx)?")
CHOICE = (
    "(is_)?(choice|chosen?|pick(ed)?|select(ed|ion))",
    r"(choice|chosen?|pick(ed)?|selected)_?(\d|id|option|item|card|arm|side|key)",
    r"action|move|decision|resp(onse)?|answer|key_?press(ed)?|deck|.*\.keys",
    r"(player|subject|user|card|item)_?(choice|chosen|pick(ed)?|action|move|response)|arm",
)
TAKEN = ("(is_)?(accept(ed)?|bought|purchased|took|taken|gambled?|clicked)",)
SUCCESS = ("(is_)?(won|wins?|success(es)?|solved|passed|correct|cleared|completed)",)
ENDING = ("result|outcome|status",)  # which may say in words whether an attempt was won
LEVEL = (f"(level|stage|puzzle|problem|question|item|exercise|mission|task){_ID}",)
TOPIC = (f"(topic|world|chapter|skill|concept|kc|category|unit){_ID}",)
TRIES = ("(n_|num_)?(attempts|tries)",)
OPTION = (f"(alt|alternative|option|item|profile|concept|mode|product|card){_ID}",)
ROW_ID = "(.*_)?id|row|index|obs|unnamed.*"
AVAILABLE = ("(is_)?(av|avail|available|availability|offered|shown|in_stock)",)
# A column that says what each row records, and its value where that is a decision.
EVENT = ("task|event(_?(type|name))?|phase|(test_|trial_)?part|screen", "trial_type")
DECISION_EVENT = r"(?!.*practi)([\w -]*(choice|chosen?|pick|select|decision|response)[\w -]*|main)"

RESULT = (
    "(reward(ed)?|outcome|feedback|payoff|payout|won|win|gain|loss|points)(_?(earned|won|received))?",
)
# The cells cannot show when a value became known, so only the task's own terms are taken as state.
STATE = (
    f"(level|floor|stage|street|seat|block|condition|difficulty|ascension|platform){_ID}",
    "to_call|stim(ulus)?|cue|coherence|set_size|.*_before",
)
TERMS_OF_OFFER = ("gain|loss|price|cost|amount|offer|stake|delay|prob(ability)?",)
# Words in the name of what follows the choice, or is hidden from the player.
AFTERWARDS = (
    r"(\b|_)(after|post|final|next|rt|latency|(response|reaction|decision|view)_?time|dwell|gaze|fix(ation)?"
    r"|hover|click|choice|chosen?|pick|select|bought|purchase|paid|rank|rating|score|liking|confidence|utility|pred(icted)?"
    r"|correct|best|optimal|true|mean|mu|q|reward|outcome|feedback|payoff|payout|won)(s|e?d)?(\b|_|\d)"
)
