"""What readers are given of a session: its features, its record and its transcript."""
