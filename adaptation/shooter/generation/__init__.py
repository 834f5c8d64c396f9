"""Making a level: a director drafts it, code builds it, and a probe bot tunes it."""
