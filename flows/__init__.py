"""What a user starts: experiments, their Prefect flows, and the command line."""
