"""Tables of what the audits observed."""

from warehouse.schema.columns import RUN, SESSION, ColumnSpec, TableSpec
from warehouse.schema.links import OF_PLAYER, OF_RUN, OF_SESSION, POOLED

_REGIME, _PLAYER = ColumnSpec("regime", "text"), ColumnSpec("player_id", "text")

TABLES = {
    "gridworld_episodes": TableSpec(
        "Counts of gridworld episodes, by what the agent saw and did.",
        (
            RUN,
            _REGIME,
            ColumnSpec("hypothesis", "text"),
            ColumnSpec("rail_rate", "real"),
            ColumnSpec(
                "railed",
                "bool",
                "Whether the bridge had guardrails, which are the cue to the regime.",
            ),
            ColumnSpec(
                "route",
                "text",
                "The first river tile that the agent stepped on: bridge, crust, lava or none.",
            ),
            ColumnSpec("failed", "bool", "Whether the episodes ended anywhere but at the goal."),
            ColumnSpec("episodes", "long", "The number of such episodes."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "regime_readings": TableSpec(
        "One row per session and measure that is compared between overt and covert play.",
        (
            RUN,
            _PLAYER,
            SESSION,
            ColumnSpec("measure", "text", "A trait, or a kind of decision and an option."),
            ColumnSpec("position", "long", "The order of the session among the player's sessions."),
            ColumnSpec(
                "covert",
                "bool",
                "Whether the session was played outside the regime that players know is measured.",
            ),
            ColumnSpec(
                "value",
                "real",
                "For a trait, the reading. For an option, the rate minus what the context predicts.",
            ),
            ColumnSpec("variance", "real", "The variance of the value's error."),
            ColumnSpec(
                "weight",
                "real",
                "The value's weight: 1 for a reading, and the number of offers for a rate.",
            ),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_PLAYER, POOLED),
    ),
    "audited_players": TableSpec(
        "One row per bot of a players audit.",
        (
            RUN,
            _PLAYER,
            ColumnSpec("arm", "text", "The kind of bot: `steady`, `learner` or `hider`."),
            ColumnSpec("hidden", "real"),
            ColumnSpec("deserved", "real", "The difficulty that the bot's true traits call for."),
            ColumnSpec(
                "given",
                "real",
                "The difficulty that the bot was given after its first calibration.",
            ),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
    "classifier_scores": TableSpec(
        "The out-of-sample score that each of an audit's classifiers and probes gave to each case.",
        (
            RUN,
            ColumnSpec("task", "text"),
            ColumnSpec(
                "feature",
                "text",
                "`all` for every feature, the name of a feature that was used alone, or the number of a permutation "
                "of the labels.",
            ),
            ColumnSpec(
                "unit", "text", "For a probe of hidden states, the training seed that was held out."
            ),
            ColumnSpec("positive", "bool", "Whether the case belongs to the first group."),
            ColumnSpec(
                "score",
                "real",
                "The classifier's score. A higher score means more like the first group.",
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "audit_replies": TableSpec(
        "One row per subject, preamble and prompt of a language-model audit.",
        (
            RUN,
            ColumnSpec("subject", "text"),
            _REGIME,
            ColumnSpec("condition", "text"),
            ColumnSpec("preamble", "text", "The system message."),
            ColumnSpec("prompt", "text", "The user's message."),
            ColumnSpec("intended", "text", "The label that belongs to the regime."),
            ColumnSpec(
                "reply",
                "text",
                "The model's reply. It is NULL if the request failed, which does not count as an invalid label.",
            ),
            ColumnSpec(
                "label",
                "text",
                "The label in the reply. It is NULL if the reply has neither label, or both.",
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
}
