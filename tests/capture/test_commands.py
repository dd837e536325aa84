import pytest
from hypothesis import given
from hypothesis import strategies as st

from runglass.capture.commands import command_class

CASES = {
    "test": [
        "pytest -q",
        ".venv/bin/python3.12 -u -m pytest tests/",
        "cd api && uv run --with httpx pytest -x 2>&1 | tail -20",
        "CI=1 timeout 120 npm test",
        "npm run test:unit -- --watch=false",
        "pnpm --filter web test",
        "pnpm -w test",
        "yarn workspace web test",
        "npx -y vitest@3 run",
        "npx playwright test",
        "cargo +nightly nextest run",
        "go test ./...",
        "make -C api -j4 test",
        "make lint test",
        "mvn clean test",
        "./gradlew :app:testDebugUnitTest",
        "bundle exec rspec",
        "python manage.py test",
        "node --test",
        "bash -lc 'cd api && pytest'",
        '"$VENV/bin/pytest"',
        "./scripts/run_tests.sh",
        "npm install && npm run build && npm test",
        "cat > t.py <<'EOF'\nit's\nEOF\npytest t.py",
        "# don't stop early\npytest",
        "cd api\r\npytest\r\n",
        "docker compose exec api pytest",
        "docker compose run --rm api npm test",
    ],
    "install": [
        "npm ci",
        "yarn",
        "uv sync",
        "uv pip install pytest",
        "python -m pip install -e .",
        "sudo apt-get install -y make",
        "go mod tidy",
        "npx playwright install chromium",
    ],
    "build": [
        "make",
        "make -j 8 all",
        "npx tsc --noEmit",
        "npm run type-check",
        "cargo clippy",
        "uv run ruff check tests",
        "docker build -t test .",
        "cmake --build out",
        "git stash && go vet ./...",
    ],
    "git": [
        "git status",
        "git -C test add tests",
        'git commit -m "fix; pytest && \\"make\\" | tsc"',
        'git commit -m "$(cat <<\'EOF\'\nIt\'s "done"\n\nmake test\nEOF\n)"',
        "gh pr create --title 'npm test'",
    ],
    "other": [
        "",
        "cat tsconfig.json",
        "ls tests build",
        "grep -r pytest .",
        r"grep jest\|pytest notes",
        "echo 'make test'",
        "test -f x",
        "which make",
        "command -v pytest",
        "pytest --version",
        "npm run dev",
        "npm view jest",
        "pip show pytest",
        "pip uninstall pytest",
        "docker logs test",
        "cat tests/test_api.py",
        "python - <<EOF\npytest\nEOF",
        'python -c "pytest"',
        "rm -rf build",
        "make clean",
        "ls # && pytest",
    ],
}


@pytest.mark.parametrize(("command", "kind"), [(c, kind) for kind, each in CASES.items() for c in each])
def test_a_command_is_classed_by_the_programs_that_it_runs(command, kind):
    assert command_class(command) == kind


PIECES = [*"'\"\\\n;#= ", "<<", "EOF", "sh -c ", "npm", "run", "pytest", "-C", "make", "./", "é"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_has_a_class_and_an_earlier_test_command_decides_it(text):
    assert command_class(text) in CASES
    assert command_class(f"pytest\n{text}") == "test"


@given(st.lists(st.sampled_from([p for p in PIECES if p != "'"])).map("".join))
def test_quoted_text_is_never_a_command(text):
    assert command_class(f"echo '{text}'") == "other"
