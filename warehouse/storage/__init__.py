"""Writing to a workspace: batches, commits, runs and the migration of old data."""
