"""What a scaling sweep measured."""

from warehouse.schema.columns import RUN, Column, Table
from warehouse.schema.links import POOLED

TABLES = {
    "scaling_points": Table(
        "One row per timed job of a sweep. Its sessions landed in a scratch workspace, and were not kept.",
        (
            RUN,
            Column("workers", "int"),
            Column("players", "long"),
            Column("batch_size", "int"),
            Column(
                "seconds",
                "real",
                "From the first session asked for to the last landed, on warm actors.",
            ),
            Column(
                "driver_s",
                "real",
                "How much of that the driver spent working, or waiting for the disk.",
            ),
            Column("bytes", "long", "Of the Parquet files that landed."),
            Column(
                "driver_bytes", "long", "The driver's most resident memory, read after each batch."
            ),
            Column("worker_bytes", "long", "The actors' resident memory together, at the end."),
            Column("bare_rate", "real", "Sessions a second from the game alone, on one actor."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
}
