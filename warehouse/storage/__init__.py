"""Writing: the workspace's files, batches, commits and runs."""
