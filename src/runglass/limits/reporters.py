# --- reporters
