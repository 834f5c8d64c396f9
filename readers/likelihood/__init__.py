"""The reader that inverts a plug-in's `Player`: each person's exact posterior, by sampling."""
