"""One client for any OpenAI-compatible server: paced, capped, retried, and never paid twice."""
