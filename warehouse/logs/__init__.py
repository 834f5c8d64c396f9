"""Importing users' decision logs."""
