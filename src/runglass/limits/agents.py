# --- Codex, Gemini CLI and Cursor

# Codex gives its SessionEnd hook no longer than this, and warns at start about a greater timeout.
CODEX_HOOK_TIMEOUT_S = 3
# Gemini CLI and Cursor wait for a hook; this is the most that a stalled disk can cost them.
BLOCKING_HOOK_TIMEOUT_S = 5
# Codex and Gemini CLI say how a command ended within this much of either end of its output.
OUTCOME_BYTES = 400
# An old Codex copies a parent's history into a fork in one go: a longer pause ends the copy.
FORK_COPY_PAUSE_MS = 1000
# A Codex rollout names its session within this much of its start.
ROLLOUT_IDS_BYTES = 1024
