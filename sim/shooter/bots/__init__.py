"""Players whose traits are known. A bot reads the world and writes only controls."""
