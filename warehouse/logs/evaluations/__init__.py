"""Importing the logs of Inspect AI, which need no mapping. docs/evaluations.md describes what is kept.

files      recognises a log, and reads its samples one at a time within limits on their size
samples    takes a sample's scores, regime and tool calls
scoring    chooses each task's main scorer
levels     decides which samples are the same problem
players    decides which runs are of the same set-up of a model
importing  leaves out what a retry repeats, and commits the rest
remarks    says what was done
"""
