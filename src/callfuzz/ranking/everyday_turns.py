"""The turns of the population: what an agent says and calls on an ordinary day.

Of two turns that a fault harms alike, the earlier one is shown as its example.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from callfuzz.exact_json import Json, JsonObject, Number
from callfuzz.turn import Invocation, Turn

_REPO, _BOOK = "/srv/shop", "budget.xlsx"
_PROSE = (
    "I'll check that first.",
    "Let me take care of that now.",
    "The tests fail in `cart.py`, so I'll start there.",
    "Two things are left:\n\n1. Check the current state.\n2. Make the change.",
    "That worked (3 of 3 passed). Next step:",
    'The config has `{"retries": 3}` and the check is `n < 3`, which explains it.',
    "好的，我先查一下。",
    "Good catch! See [the guide](https://example.com/guide) while I look into it.",
)
_THOUGHTS = (
    "The user wants this done, and I have a tool for it.",
    "I don't have that information yet.\n\nI should call the tool first, and then answer.",
    "The last result was empty. Maybe the name differs? Let me try again with other arguments.\n",
)
_ANSWERS = (
    "The branch is clean, and the last commit is from Tuesday.",
    "Here's what I found:\n\n- **3** open bugs\n- 1 is [urgent](https://example.com/1)\n\nMore?",
    "Use a guard:\n\n```js\nif (items.length < 1) {\n  return { total: 0, ids: [] };\n}\n```",
    '{"status": "done", "changed": ["cart.py"]}',
)


def call(name: str, /, **arguments: Json) -> Invocation:
    return Invocation(name, arguments)


def _files() -> Iterator[Invocation]:
    yield call("git_status", repo_path=_REPO)
    for patch in (
        "--- a/cart.py\n+++ b/cart.py\n@@ -1,2 +1,2 @@\n-TAX = 19\n+TAX = 21\n \n",
        "--- a/.gitignore\n+++ b/.gitignore\n@@ -1 +1,2 @@\n *.pyc\n+.env\n",
    ):
        yield call("apply_patch", repo_path=_REPO, patch=patch)
    for old, new in (
        ("    return total", "    return round(total, 2)"),
        ("DEBUG = True", "DEBUG = False"),
        ('print("debug", items[0])', ""),
        ("if (n < 0 && !done) {", "if (n <= 0 && !done) {"),
    ):
        yield call("edit_file", path="src/cart.py", old_text=old, new_text=new)
    yield call("edit_file", path="VERSION", old_text="1.9", new_text="1.10", replace_all=True)
    for path, content in (
        ("hello.py", 'import sys\n\nprint(f"Hello, {sys.argv[1]}!")\n'),
        ("package.json", '{"name": "shop", "private": true}'),
        ("README.md", "# Shop\n\nRun it:\n\n```sh\nnpm start\n```\n"),
        ("notes.txt", "Call the supplier on Monday."),
        ("Price.tsx", "export const Price = ({ n }) => <b className='price'>{n} €</b>;"),
    ):
        yield call("write_file", path=path, content=content)
    yield call("read_file", path="src/cart.py")
    yield call("read_file", path="logs/app.log", offset=-50)
    yield call("read_file", path="docs/Release Notes.md", offset=120, line_numbers=True)
    yield call("read_file", path="C:\\Users\\ada\\new\\report.txt")
    yield call("read_file", path="tests/test_cart.py", offset=0, line_numbers=False)
    yield call("read_file", path="pyproject.toml")
    yield call("search_files", path="src", pattern="TODO", glob="*.py")
    yield call("search_files", path=".", pattern=r"^\s*def \w+\(", glob=None, ignore_case=False)
    yield call("search_files", path="docs", pattern="refund|return policy", ignore_case=True)
    yield call("search_files", path="web", pattern="useCart", glob="**/*.{ts,tsx}")
    for command in (
        "pytest -q tests/test_cart.py",
        "ls -la",
        "grep -rn \"TODO\" src/ 2>&1 | sed 's/\\t/ /' > todo.txt && echo $?",
        "npm install && npm run build",
        "python -c 'print([n * 2 for n in range(3)])'",
    ):
        yield call("run_command", command=command, cwd=_REPO, timeout=120)


def _code_hosts() -> Iterator[Invocation]:
    yield call("git_log", repo_path=_REPO, max_count=5, author="Ada")
    yield call("git_log", repo_path=_REPO, max_count=10, since=None, author=None)
    yield call("git_log", repo_path=".", max_count=20, since="2025-03-01")
    yield call("git_log", repo_path=".", max_count=1)
    yield call("git_status", repo_path=".")
    yield call("git_status", repo_path="/home/ada/My Projects/api")
    for message in (
        "Fix the rounding of totals",
        "feat(cart): add coupons\n\n- Accept `SAVE10`.\n- Don't stack them.\n\nCloses #42",
        'Revert "Cache prices"',
    ):
        yield call("git_commit", repo_path=_REPO, message=message)
    yield call("search_issues", query='project = SHOP AND status = "In Progress"', start_at=0)
    yield call("search_issues", query="created >= -7d", start_at=0, fields="summary,status")
    yield call("search_issues", query="assignee = currentUser()", start_at=50, limit=50)
    yield call("search_issues", query="text ~ refund", start_at=0, fields=None, limit=10)
    issue = {"project": "SHOP", "title": "Checkout fails", "description": "It times out."}
    yield call("create_issue", **issue)
    yield call("create_issue", **issue, assignee="ada@example.com", labels=["bug", "urgent"])
    yield call("create_issue", **issue, assignee=None, component="payments", labels=[])
    yield call(
        "create_issue",
        project="WEB",
        title="[Safari] Can't add items < $5",
        description='Steps:\n1. Open the cart.\n2. Click "Add".\n\nExpected: it\'s added.',
    )
    yield call("add_comment", issue_key="SHOP-12", comment="Fixed in 2.4.1, please retest.")
    yield call("add_comment", issue_key="SHOP-7", comment="Danke, Jürgen! 🎉", internal=True)
    yield call("add_comment", issue_key="WEB-301", comment="已修复，请确认。", internal=False)
    yield call("add_comment", issue_key="OPS-9", comment="@ada is this still needed?")
    for kind in ("blocks", "relates to", "duplicates"):
        yield call("link_issues", source="SHOP-12", target="WEB-301", link_type=kind)
    page = {"page_id": "98305", "title": "On-call guide"}
    yield call("update_page", **page, content="<p>Q&amp;A: keep it &lt; 5 min</p>", format="html")
    yield call("update_page", **page, content="## Contacts\n\n| Who | When |\n| --- | --- |")
    yield call("update_page", **page, content="Moved.", parent_id="65538", minor_edit=True)
    yield call("update_page", **page, content="See the *new* rota.", format="markdown")


def _data() -> Iterator[Invocation]:
    for sql in (
        "SELECT count(*) FROM orders",
        "SELECT \"name\" FROM users WHERE age < 30 AND city <> 'Paris';",
        "SELECT sku, sum(total)\nFROM orders\nGROUP BY 1\nORDER BY 2 DESC\nLIMIT 10",
        "UPDATE items SET note = NULL WHERE id IN (4, 8)",
    ):
        yield call("run_query", database="shop", sql=sql)
    yield from [call("list_databases")] * 3
    for cell, formula in (("B10", "=SUM(B2:B9)"), ("C2", '=IF(B2>0,"yes","no")')):
        yield call("set_formula", file=_BOOK, sheet="Sheet1", cell=cell, formula=formula)
    rows = [["Rent", Number("950.5")], ["Refund", -20]]
    yield call("write_rows", file=_BOOK, sheet="2025", start_row=2, rows=rows)
    yield call("write_rows", file=_BOOK, sheet="Q1 Sales", start_row=1, rows=[["Item", "Price"]])
    yield call("write_rows", file=_BOOK, sheet="Stock", start_row=7, rows=[["Tea", 12, True]])
    for url, start in (
        ("https://example.com", 0),
        ("https://example.com/search?q=tea%20pot&page=2", 0),
        ("https://docs.example.com/api#errors", 5000),
    ):
        yield call("fetch", url=url, max_length=5000, start_index=start)
    yield call("fetch", url="https://example.com/a.json", max_length=800, start_index=0, raw=True)
    api, as_json = "https://api.example.com/orders", {"Content-Type": "application/json"}
    yield call("http_request", url=api)
    yield call("http_request", url=api, method="POST", headers=as_json, body='{"sku": "A-1"}')
    yield call("http_request", url=api + "/17", method="GET", headers={}, body=None)
    yield call("http_request", url=api + "/17", method="PUT", body="status=paid&notify=1")


def _services() -> Iterator[Invocation]:
    pod = {"cluster": "prod", "namespace": "default", "pod": "api-7d9f8b6c5-x2x4q"}
    yield call("get_pod_logs", **pod)
    yield call("get_pod_logs", **pod, container="app", tail_lines=100)
    yield call("get_pod_logs", **pod, container=None, since_seconds=900, previous=True)
    yield call("get_pod_logs", **pod, since_seconds=None, tail_lines=20, previous=False)
    yield call("get_prices", service="storage", region="us-east-1")
    yield call("get_prices", service="compute", region=["us-east-1", "eu-west-1"], max_results=20)
    yield call("get_prices", service="compute", region="eu-west-1", next_token="eyJwIjoyfQ==")
    event: JsonObject = {
        "calendar": "work",
        "summary": "Sprint review",
        "start": "2025-06-03T14:00:00+02:00",
    }
    event |= {"minutes": 30, "reminder": {"method": "popup", "minutes": 10}}
    yield call("create_event", **event)
    yield call("create_event", **event, location="Room 4", notify=True)
    yield call("create_event", **event, location="Café São Paulo")
    for north, east in (("40.7128", "-74.006"), ("48.8566", "2.3522"), ("-33.87", "151.21")):
        yield call("get_forecast", latitude=Number(north), longitude=Number(east), days=3)
    yield call("get_forecast", latitude=Number("35.68"), longitude=Number("139.69"), days=1)


def _two_at_once() -> Iterator[tuple[Invocation, ...]]:
    for paths in (("a.py", "b.py"), ("Makefile", "README.md", "setup.cfg"), ("go.mod", "main.go")):
        yield tuple(call("read_file", path=path) for path in paths)
    status = call("git_status", repo_path=_REPO)
    yield status, call("git_log", repo_path=_REPO, max_count=3)
    yield status, call("run_command", command="make test", cwd=_REPO, timeout=600)
    yield call("list_databases"), call("run_query", database="shop", sql="SHOW TABLES")


def _named_turns() -> Iterator[tuple[str, Turn]]:
    """A third have prose before their calls, and a quarter have reasoning."""
    single = (*_files(), *_code_hosts(), *_data(), *_services())
    turns = [Turn(calls) for calls in (*((one,) for one in single), *_two_at_once())]
    turns[2::3] = [
        replace(turn, content=_PROSE[n % len(_PROSE)]) for n, turn in enumerate(turns[2::3])
    ]
    turns += [Turn(content=answer) for answer in _ANSWERS]
    turns[4::4] = [
        replace(turn, reasoning=_THOUGHTS[n % len(_THOUGHTS)]) for n, turn in enumerate(turns[4::4])
    ]
    seen = Counter[str]()
    for turn in turns:
        name = turn.calls[0].name if turn.calls else "answer"
        seen[name] += 1
        yield f"{name}-{seen[name]}", turn


TURNS = dict(_named_turns())
