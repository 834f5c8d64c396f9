"""The sections that any game can have. Each is a function from `GameResults` to a `Section`."""
