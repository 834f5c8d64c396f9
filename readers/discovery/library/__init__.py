"""The components that models are built from.

component   what a component is
helpers     the functions that components' inputs may call
columns     a log's options and columns, as inputs
learning, habit, preference, context, noise
            the built-in components, each made for the columns that suit it
catalogue   all the components for one log, with any of the user's own
"""
