"""Whether a plug-in's models are any good for the people in a log: which is likeliest, and what each misses."""
