"""Making a level: a director drafts it, code builds it, and a reference bot tunes it."""
