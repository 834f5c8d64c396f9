"""The analyses of people's variables.

predictors   checks the variables, and turns them into the columns of a regression
relations    `relate`, which regresses traits on variables inside the hierarchical model
experiments  `compare --outcome`, which compares an experiment's arms
"""
