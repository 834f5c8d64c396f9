"""Following a player who changes: a Kalman filter, and a mixture of them that allows for sudden jumps.

The `skill` reader tracks skill with these, and adaptation tracks a player's offset from a response surface.
"""
