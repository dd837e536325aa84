# --- reports
