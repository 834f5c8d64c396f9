"""Readers from outside playtell: a user's class, or a file of estimates."""
