"""The hierarchical model of the people in a log: a population mean, player effects and session effects."""
