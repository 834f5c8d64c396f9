"""The reader that says how sure it is: a Beta posterior for each trait, learnt from simulation."""
