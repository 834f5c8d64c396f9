"""The steps of the experiments that need the shooter's generated levels."""
