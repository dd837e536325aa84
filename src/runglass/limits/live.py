# --- live
