# --- capture
