"""Each experiment as a plain function of a `Lab`, returning the run that it made."""
