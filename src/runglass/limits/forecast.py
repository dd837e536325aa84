# --- forecast
