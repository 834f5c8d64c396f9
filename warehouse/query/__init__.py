"""Reading: the catalog of views, queries and their results."""
