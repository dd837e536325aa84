"""How much longer a run will take."""
