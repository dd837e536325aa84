# --- web
