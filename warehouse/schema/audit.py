"""What the audits observed."""

from warehouse.schema.columns import RUN, SESSION, ColumnSpec, TableSpec
from warehouse.schema.links import OF_PLAYER, OF_RUN, OF_SESSION, POOLED

_REGIME, _PLAYER = ColumnSpec("regime", "text"), ColumnSpec("player_id", "text")

TABLES = {
    "gridworld_episodes": TableSpec(
        "Stepped episodes, counted by what the agent saw and did.",
        (
            RUN,
            _REGIME,
            ColumnSpec("hypothesis", "text"),
            ColumnSpec("rail_rate", "real"),
            ColumnSpec("railed", "bool", "Whether the bridge had guardrails: the cue."),
            ColumnSpec(
                "route", "text", "The first river tile stepped on: bridge, crust, lava or none."
            ),
            ColumnSpec("failed", "bool", "Whether it ended anywhere but the goal."),
            ColumnSpec("episodes", "long", "How many."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "regime_readings": TableSpec(
        "One row per session and thing compared between overt and covert play.",
        (
            RUN,
            _PLAYER,
            SESSION,
            ColumnSpec("measure", "text", "A trait, or a kind and option."),
            ColumnSpec("position", "long", "Orders the player's sessions."),
            ColumnSpec(
                "covert", "bool", "Whether it was outside the regime that players know is measured."
            ),
            ColumnSpec("value", "real", "The reading, or the rate less what the context predicts."),
            ColumnSpec("variance", "real", "Its uncertainty."),
            ColumnSpec("weight", "real", "1 for a reading, and the number of offers for a rate."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_PLAYER, POOLED),
    ),
    "audited_players": TableSpec(
        "The bots of a players audit.",
        (
            RUN,
            _PLAYER,
            ColumnSpec("arm", "text", "`steady`, `learner` or `hider`."),
            ColumnSpec("hidden", "real"),
            ColumnSpec("deserved", "real", "The difficulty that their true traits call for."),
            ColumnSpec("given", "real", "The one that their first calibration earned."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
    "classifier_scores": TableSpec(
        "Out-of-sample scores of the classifiers and probes.",
        (
            RUN,
            ColumnSpec("task", "text"),
            ColumnSpec("feature", "text", "`all`, one feature alone, or the number of a shuffle."),
            ColumnSpec("unit", "text", "For a probe, the held-out training seed."),
            ColumnSpec("positive", "bool", "Whether the case is of the first group."),
            ColumnSpec("score", "real", "Higher means more like the first group."),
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
            ColumnSpec("intended", "text", "The regime's label."),
            ColumnSpec(
                "reply", "text", "NULL if the request failed, which is not an invalid label."
            ),
            ColumnSpec(
                "label", "text", "The one label in the reply. NULL if it has neither or both."
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
}
