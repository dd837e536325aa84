"""The class of a shell command: test, install, build, git or other.

Only words in a program's place count, so `cat tsconfig.json` and `git commit -m "fix pytest"` are
no build and no test. Importing `re` would double the hook's time, hence the plain string methods.
"""

from runglass import limits


def words_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Of several commands on one line, the earliest class here names the whole.
_RANK = {"test": 0, "install": 1, "build": 2, "git": 3, "other": 4}

_PROGRAMS = {
    **dict.fromkeys(
        words_of(
            "pytest py.test unittest tox nox nosetests jest vitest mocha ava karma cypress rspec phpunit"
            " pest ctest bats gotestsum behave"
        ),
        "test",
    ),
    **dict.fromkeys(
        words_of(
            "tsc vue-tsc eslint biome oxlint prettier stylelint ruff mypy pyright basedpyright flake8 pylint"
            " black isort webpack rollup esbuild tsup gcc g++ cc c++ clang clang++ clang-tidy rustc rustfmt"
            " javac kotlinc swiftc swiftlint gofmt golangci-lint staticcheck rubocop phpstan shellcheck"
            " msbuild pre-commit py_compile compileall build svelte-check sphinx-build"
        ),
        "build",
    ),
    **dict.fromkeys(words_of("git gh glab jj"), "git"),
}
# Programs whose first plain arguments say what they do, and their class when those say nothing.
_TASK_RUNNERS = {
    **dict.fromkeys(
        words_of(
            "npm pnpm yarn bun deno cargo go dotnet swift mix flutter dart zig stack cabal rake rails just"
            " task mise turbo nx next vite astro ng playwright manage.py artisan pip pipx uv poetry pipenv"
            " pdm hatch conda mamba micromamba bundle gem composer pod brew apt apt-get dnf yum apk rustup"
            " docker podman docker-compose mkdocs bazel sbt gradle gradlew"
        ),
        "other",
    ),
    **dict.fromkeys(words_of("make gmake cmake ninja meson mvn mvnw xcodebuild"), "build"),
}
_TASKS = {
    **dict.fromkeys(words_of("test tests t e2e spec nextest pytest coverage"), "test"),
    **dict.fromkeys(words_of("install i add sync get restore require tidy download fetch"), "install"),
    **dict.fromkeys(
        words_of(
            "build rebuild compile lint check typecheck type tsc clippy vet fmt format analyze assemble"
            " package"
        ),
        "build",
    ),
}
# Words that stand before the real program.
_PREFIXES = words_of(
    "sudo env time timeout nice nohup command exec xargs xvfb-run if then else elif do while until ! { npx"
    " bunx pnpx uvx python py node php ruby bash sh zsh coverage"
)
# Words that stand before the real task, or before a program that a task runner starts.
_STEPS = words_of("run run-script exec dlx x pip tool mod pub compose workspace")
_MANY_TASKS = words_of("make gmake mvn mvnw gradle gradlew")
_CONTAINERS = words_of("docker podman docker-compose")
_OPTIONS_WITH_VALUE = words_of(
    "-C -F -f -W -X --filter --prefix --cwd --dir --directory --project --with --extra --group --python"
    " --workspace --package --manifest-path -scheme -project -workspace -destination"
)
_SEPARATORS = str.maketrans(dict.fromkeys(";|&()`", "\n"))


def command_class(text: str) -> str:
    script = text[: limits.CLASSIFIED_COMMAND_CHARS]
    if "<<" in script:
        script = _without_documents(script)
    if '"' in script or "'" in script:
        script = _unquoted(script)
    if "#" in script:
        script = "\n".join(f" {line}".partition(" #")[0] for line in script.split("\n"))
    best = "other"
    for command in script.replace("\\\n", " ").replace("\\|", "").translate(_SEPARATORS).split("\n"):
        if words := command.split():
            found = _class_of(words)
            if _RANK[found] < _RANK[best]:
                best = found
    return best


def _without_documents(script: str) -> str:
    """Leaves out the bodies of here-documents."""
    kept, closing = [], None
    for line in script.split("\n"):
        if closing is None:
            kept.append(line)
            opening = line.partition("<<")[2].lstrip("- ").split(None, 1)
            word = opening[0].strip("'\"\\;)") if opening else ""
            closing = word if word.isidentifier() else None
        elif line.strip() == closing:
            closing = None
    return "\n".join(kept)


def _unquoted(script: str) -> str:
    """Makes one harmless word of each quoted text, but keeps a script that is handed to a shell."""
    pieces: list[str] = []
    position = 0
    single, double = script.find("'"), script.find('"')
    while single >= 0 or double >= 0:
        start = double if single < 0 or 0 <= double < single else single
        quote, before = script[start], script[position:start]
        if before.endswith("\\") or before.rpartition("\n")[2].lstrip().startswith("#"):
            end, inside = start, ""
        else:
            end = script.find(quote, start + 1)
            while quote == '"' and end > 0 and script[end - 1] == "\\" and script[end - 2] != "\\":
                end = script.find(quote, end + 1)
            end = len(script) if end < 0 else end
            inside = script[start + 1 : end]
            if before.endswith(("sh -c ", "sh -lc ")):
                inside = f"\n{_unquoted(inside)}\n"
            elif before.endswith((" -c ", " -e ")):
                inside = "_"  # A program in another language.
            else:
                name = inside.rpartition("/")[2]
                inside = name if name.replace(":", "").replace("-", "").isalnum() else "_"
        pieces += (before, inside)
        position = end + 1
        if 0 <= single < position:
            single = script.find("'", position)
        if 0 <= double < position:
            double = script.find('"', position)
    return "".join(pieces) + script[position:]


def _plain_words(words: list[str]) -> list[str]:
    """Without options, their values, variables and numbers."""
    plain, is_value = [], False
    for word in words:
        if not (is_value or word[0] in "-+$" or word[0].isdigit() or "=" in word):
            plain.append(word)
        is_value = not is_value and (word in _OPTIONS_WITH_VALUE or (word == "-u" and words[0] == "sudo"))
    return plain


def _class_of(words: list[str]) -> str:
    if words[-1] in ("--version", "--help") or words[:2] == ["command", "-v"]:
        return "other"
    if words[:2] == ["node", "--test"]:
        return "test"
    runner, rest = "", iter(_plain_words(words))
    for word in rest:
        if runner in _MANY_TASKS:
            classes = [_task(each, runner) or "build" for each in (word, *rest) if each != "clean"]
            return min(classes, key=_RANK.__getitem__, default="other")
        if runner and (task := _task(word, runner)):
            return task
        if runner and word in _STEPS:
            if word == "workspace" or (runner in _CONTAINERS and word in ("run", "exec")):
                next(rest, None)  # Its name.
            continue
        name = word.rpartition("/")[2].partition("@")[0].removesuffix(".exe")
        name = name.rstrip("0123456789.") if name.startswith(("python", "pip")) else name
        if name in _PROGRAMS:
            return _PROGRAMS[name]
        if name in _TASK_RUNNERS:
            runner = name
        elif name not in _PREFIXES:
            return _script_class(name) or _TASK_RUNNERS.get(runner, "other")
    return "install" if words == ["yarn"] else _TASK_RUNNERS.get(runner, "other")


def _task(word: str, runner: str) -> str | None:
    """The class of a task such as `test:unit`, `type-check` or `:app:testDebugUnitTest`."""
    if runner.startswith("gradle"):
        return "test" if "test" in word.rpartition(":")[2].lower() else None
    if word == "ci":
        return "install" if runner == "npm" else None
    if word == "install" and runner in ("mvn", "mvnw"):
        return "build"
    return _TASKS.get(word.partition(":")[0].partition("-")[0])


def _script_class(name: str) -> str | None:
    """A script that is named for its job: `run_tests.sh`, `test_api.py`, `build.sh`."""
    stem, _, ending = name.rpartition(".")
    if ending not in ("sh", "py", "js", "mjs", "ts", "rb"):
        return None
    parts = stem.replace("-", "_").replace(".", "_").split("_")
    if "test" in parts or "tests" in parts:
        return "test"
    return "install" if stem == "install" else "build" if parts[0] in ("build", "lint") else None
