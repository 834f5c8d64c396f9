"""The report's sections on experiments that only the shooter has."""
