"""The sections on experiments that only the shooter has."""
