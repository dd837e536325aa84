# --- team
