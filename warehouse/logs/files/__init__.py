"""Reading tables as people save them, into scratch Parquet files of text cells."""
