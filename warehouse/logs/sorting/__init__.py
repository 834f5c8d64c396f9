"""Stage 4 of an import: putting each session's decisions in order."""
