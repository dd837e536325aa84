# --- agents
