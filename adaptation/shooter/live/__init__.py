"""People play the shooter in a browser, on the same engine as the bots."""
