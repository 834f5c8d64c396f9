"""Help with a first import: what a log's columns hold, and a guess at the command."""
