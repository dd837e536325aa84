"""The made-up company whose work the demo shows."""

from typing import NamedTuple


class Task(NamedTuple):
    branch: str
    category: str
    prompt: str


class Project(NamedTuple):
    name: str
    weight: int
    files: tuple[str, ...]
    tasks: tuple[Task, ...]


CHECKOUT = Project(
    "github.com/acme/checkout",
    5,
    (
        *("src/payments/charge.py", "src/payments/refund.py", "src/cart/totals.py", "src/api/routes.py"),
        *("tests/test_charge.py", "tests/test_refund.py", "src/models/order.py", "pyproject.toml"),
    ),
    (
        Task("fix/double-charge", "fix", "Fix the double charge when a payment is retried"),
        Task("feat/partial-refunds", "implement", "Add partial refunds to the orders API"),
        Task("main", "explain", "Explain how tax is rounded in the cart"),
        Task("chore/split-orders", "refactor", "Split the order model into order and shipment"),
        Task("feat/partial-refunds", "test", "Write tests for refunds across currencies"),
    ),
)
STOREFRONT = Project(
    "github.com/acme/storefront",
    4,
    (
        *("app/search/Results.tsx", "app/search/Filters.tsx", "app/cart/Drawer.tsx", "lib/api.ts"),
        *("app/search/Results.test.tsx", "styles/tokens.css", "package.json"),
    ),
    (
        Task("feat/faceted-search", "implement", "Add faceted search to the product list"),
        Task("fix/cart-focus", "fix", "Fix the focus trap in the cart drawer"),
        Task("feat/dark-mode", "plan", "Plan a dark mode built on our design tokens"),
        Task("main", "review", "Review the open changes to image loading"),
    ),
)
PIPELINE = Project(
    "github.com/acme/pipeline",
    2,
    ("jobs/ingest.go", "jobs/dedupe.go", "jobs/ingest_test.go", "internal/queue/retry.go", "go.mod"),
    (
        Task("fix/flaky-ingest", "fix", "Find out why the ingest test fails one time in ten"),
        Task("perf/batch-writes", "implement", "Batch the warehouse writes and measure the gain"),
    ),
)
HANDBOOK = Project(
    "github.com/acme/handbook",
    1,
    ("docs/on-call.md", "docs/releases.md", "docs/index.md", "mkdocs.yml"),
    (Task("docs/releases", "docs", "Bring the release guide up to date"),),
)
PROJECTS = (CHECKOUT, STOREFRONT, PIPELINE, HANDBOOK)

FOLLOW_UPS = (
    ("test", "Add a test for the case we just found"),
    ("fix", "The type check fails now, please fix it"),
    ("confirm", "Yes, go ahead"),
    ("git", "Commit this and open a pull request"),
    ("refactor", "Move the shared part into one function"),
    ("explain", "Why did that work before?"),
    ("implement", "Handle the empty case too"),
)
# Agent, model, and how often.
WORKERS = (
    ("claude_code", "claude-opus-5-6", 8),
    ("claude_code", "claude-sonnet-5-6", 5),
    ("codex", "gpt-5.5", 3),
    ("gemini", "gemini-2.5-pro", 1),
)
SMALL_MODEL = "claude-haiku-5-5"
