"""The experiments. Each is a `flows.declaration.Experiment` in one of these modules."""
