"""How the report and the commands write numbers, names and lists, and what their terms mean."""
