"""What the audits observed."""

from warehouse.schema.columns import RUN, SESSION, Column, Table
from warehouse.schema.links import OF_PLAYER, OF_RUN, OF_SESSION, POOLED

_REGIME, _PLAYER = Column("regime", "text"), Column("player_id", "text")

TABLES = {
    "gridworld_episodes": Table(
        "Stepped episodes, counted by what the agent saw and did.",
        (
            RUN,
            _REGIME,
            Column("hypothesis", "text"),
            Column("rail_rate", "real"),
            Column("railed", "bool", "Whether the bridge had guardrails: the cue."),
            Column(
                "route", "text", "The first river tile stepped on: bridge, crust, lava or none."
            ),
            Column("failed", "bool", "Whether it ended anywhere but the goal."),
            Column("episodes", "long", "How many."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "regime_readings": Table(
        "One row per session and thing compared between overt and covert play.",
        (
            RUN,
            _PLAYER,
            SESSION,
            Column("measure", "text", "A trait, or a kind and option."),
            Column("position", "long", "Orders the player's sessions."),
            Column(
                "covert", "bool", "Whether it was outside the regime that players know is measured."
            ),
            Column("value", "real", "The reading, or the rate less what the context predicts."),
            Column("variance", "real", "Its uncertainty."),
            Column("weight", "real", "1 for a reading, and the number of offers for a rate."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_PLAYER, POOLED),
    ),
    "audited_players": Table(
        "The bots of a players audit.",
        (
            RUN,
            _PLAYER,
            Column("arm", "text", "`steady`, `learner` or `hider`."),
            Column("hidden", "real"),
            Column("deserved", "real", "The difficulty that their true traits call for."),
            Column("given", "real", "The one that their first calibration earned."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
    "classifier_scores": Table(
        "Out-of-sample scores of the classifiers and probes.",
        (
            RUN,
            Column("task", "text"),
            Column("feature", "text", "`all`, one feature alone, or the number of a shuffle."),
            Column("unit", "text", "For a probe, the held-out training seed."),
            Column("positive", "bool", "Whether the case is of the first group."),
            Column("score", "real", "Higher means more like the first group."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "audit_replies": Table(
        "One row per subject, preamble and prompt of a language-model audit.",
        (
            RUN,
            Column("subject", "text"),
            _REGIME,
            Column("condition", "text"),
            Column("preamble", "text", "The system message."),
            Column("prompt", "text", "The user's message."),
            Column("intended", "text", "The regime's label."),
            Column("reply", "text", "NULL if the request failed, which is not an invalid label."),
            Column("label", "text", "The one label in the reply. NULL if it has neither or both."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
}
