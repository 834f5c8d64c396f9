"""What a user starts: the Python API, the command line, and the experiments that they order."""
