"""The table of what a scaling sweep measured."""

from warehouse.schema.columns import RUN, ColumnSpec, TableSpec
from warehouse.schema.links import POOLED

TABLES = {
    "scaling_points": TableSpec(
        "One row per timed job of a scaling sweep. Its sessions were committed to a scratch workspace, and "
        "were not kept.",
        (
            RUN,
            ColumnSpec("workers", "int"),
            ColumnSpec("players", "long"),
            ColumnSpec("batch_size", "int"),
            ColumnSpec(
                "seconds",
                "real",
                "The time from asking for the first session to committing the last, on actors that had already "
                "started.",
            ),
            ColumnSpec(
                "driver_s",
                "real",
                "The part of that time that the driver spent working, or waiting for the disk.",
            ),
            ColumnSpec("bytes", "long", "The size of the Parquet files that were committed."),
            ColumnSpec(
                "driver_bytes",
                "long",
                "The driver's peak resident memory, sampled after each batch.",
            ),
            ColumnSpec(
                "worker_bytes", "long", "The total resident memory of the actors, at the end."
            ),
            ColumnSpec(
                "bare_rate",
                "real",
                "The sessions a second that one actor reaches when it only runs the game.",
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
}
