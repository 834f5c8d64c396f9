"""Ports on this machine, and keeping libraries from contacting any other."""
