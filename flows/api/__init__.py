"""The Python API. Each method of `Project` declares its options once, for Python and for its command.

Methods import what they need when they run, so that the command starts fast.
"""
