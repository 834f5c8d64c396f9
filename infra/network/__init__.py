"""Listening on this machine's ports, and keeping libraries from contacting other machines."""
