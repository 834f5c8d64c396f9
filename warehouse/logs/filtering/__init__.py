"""Stage 3 of an import: leaving out rows that are missing, bad, forgotten or already stored."""
