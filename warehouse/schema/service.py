"""Tables of the service that runs beside a live game."""

from warehouse.schema.columns import GAME, ColumnSpec, TableSpec
from warehouse.schema.links import NOBODY, OF_PLAYER

TABLES = {
    "event_batches": TableSpec(
        "How far the service's event log has been moved into the warehouse: one row per batch.",
        (
            GAME,
            ColumnSpec(
                "stream", "text", "`attempts`, `decisions`, `outcomes` or `recommendations`."
            ),
            ColumnSpec(
                "through", "long", "The position in the event log of the batch's last entry."
            ),
        ),
        belongs=(NOBODY,),
    ),
    "recommendations": TableSpec(
        "Each answer that the service gave to `next`.",
        (
            GAME,
            ColumnSpec("player_id", "text"),
            ColumnSpec("given_at", "time", "When it was given."),
            ColumnSpec("experiment", "text", "The name of the game's experiment, if it had one."),
            ColumnSpec("arm", "text", "The player's arm in that experiment."),
            ColumnSpec(
                "arm_share", "real", "The share of the players that this arm was meant to get."
            ),
            ColumnSpec(
                "model",
                "text",
                "The run of the skill fit or of the response surface that was used. It is NULL before the first fit.",
            ),
            ColumnSpec("level", "text", "The level that was recommended."),
            ColumnSpec("win_chance", "real", "The forecast chance of winning that level."),
            ColumnSpec(
                "difficulty", "real", "The difficulty that was recommended, in a game with a knob."
            ),
        ),
        belongs=(OF_PLAYER,),
    ),
    "arrived_files": TableSpec(
        "The files that a scheduled import has taken in. It passes over them until they change.",
        (
            GAME,
            ColumnSpec(
                "stamp",
                "text",
                "A digest of the mapping, and of the file's address, size and time.",
            ),
            ColumnSpec("imported_at", "time", "When it was imported."),
        ),
        belongs=(NOBODY,),
    ),
}
