#!/usr/bin/env bash
# Installs a built wheel, then the last commit by its git URL, outside the checkout. Each has to count a
# recorded session, serve the dashboard and take a hook's event, in a scratch home.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
place="$scratch/é with spaces"

inside() {
    env -i HOME="$place/home" RUNGLASS_HOME="$place/data" CLAUDE_CONFIG_DIR="$place/home/.claude" \
        CODEX_HOME="$place/home/.codex" GEMINI_CLI_HOME="$place/home" LANG=C.UTF-8 \
        PATH="$place/venv/bin:/usr/bin:/bin" "$@"
}
trap 'inside runglass collector stop >/dev/null 2>&1 || true; rm -rf "$scratch"' EXIT

"$checkout/.venv/bin/python" -m build --wheel --outdir "$scratch/dist" "$checkout" >/dev/null
cd "$scratch"
for source in "$scratch"/dist/*.whl "git+file://$checkout"; do
    rm -rf "$place"
    mkdir -p "$place/home/.claude" "$place/data"
    "${PYTHON:-python3}" -m venv "$place/venv"
    "$place/venv/bin/python" -m pip install --quiet --disable-pip-version-check "$source"
    cp -r "$checkout/tests/data/recordings/claude-code/headless-tools/projects" "$place/home/.claude/"
    printf '[collector]\nport = 0\n' >"$place/data/config.toml"

    address=$(inside runglass --no-browser | tail -n 1)
    inside runglass setup claude --yes >/dev/null
    echo '{"session_id": "live", "hook_event_name": "UserPromptSubmit", "cwd": "/srv/shop", "prompt": "Go"}' |
        inside sh "$place/home/.runglass/emit" --source claude_code
    inside runglass status --json | grep '"state": "running"' >/dev/null
    inside python - "$address" <<'PYTHON'
import re
import sys
import httpx

with httpx.Client(follow_redirects=True, timeout=60) as browser:
    page = browser.get(sys.argv[1]).raise_for_status()
    assert "shop" in page.text
    browser.get(page.url.join(re.search(r"/static/\S+/app.js", page.text)[0])).raise_for_status()
    assert browser.get(page.url.join("/api/v1/usage")).json()["totals"]["cost_usd"] > 0
PYTHON
    inside runglass remove --all --yes >/dev/null
    echo "Works: ${source##*/}"
done
