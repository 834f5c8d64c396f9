"""Records in, estimates out. Nothing here can see the simulator."""
