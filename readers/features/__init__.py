"""The readers that regress traits on a session's features."""
