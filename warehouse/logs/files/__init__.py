"""Stage 1 of an import: loading tables, as people save them, into scratch Parquet files of text cells."""
