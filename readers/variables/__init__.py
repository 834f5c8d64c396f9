"""What is known of people apart from their traits.

table        each person's variables: the imported columns, and those that are derived from the logs
selection    the people whom `--where` keeps
"""
