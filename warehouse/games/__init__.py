"""How a game describes itself and its traits."""
