"""What a scaling sweep measured."""

from warehouse.schema.columns import RUN, ColumnSpec, TableSpec
from warehouse.schema.links import POOLED

TABLES = {
    "scaling_points": TableSpec(
        "One row per timed job of a sweep. Its sessions landed in a scratch workspace, and were not kept.",
        (
            RUN,
            ColumnSpec("workers", "int"),
            ColumnSpec("players", "long"),
            ColumnSpec("batch_size", "int"),
            ColumnSpec(
                "seconds",
                "real",
                "From the first session asked for to the last landed, on warm actors.",
            ),
            ColumnSpec(
                "driver_s",
                "real",
                "How much of that the driver spent working, or waiting for the disk.",
            ),
            ColumnSpec("bytes", "long", "Of the Parquet files that landed."),
            ColumnSpec(
                "driver_bytes", "long", "The driver's most resident memory, read after each batch."
            ),
            ColumnSpec("worker_bytes", "long", "The actors' resident memory together, at the end."),
            ColumnSpec("bare_rate", "real", "Sessions a second from the game alone, on one actor."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
}
