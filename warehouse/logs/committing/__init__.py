"""Stage 5 of an import: writing the new rows as one batch, and committing it."""
