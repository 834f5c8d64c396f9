"""The reader that says how sure it is: a posterior for each trait, learnt from simulation."""
