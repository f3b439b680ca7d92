"""Whole files and commands, as agents pass them to tools that write, patch and run."""

from callfuzz.strategies.choices import Draw, between, pick

# By kind: how it begins, the parts that follow in any order, and how it ends.
DOCUMENTS = {
    "python": (
        "#!/usr/bin/env python3\nimport re\n\n\n",
        (
            'def parse(line) -> list[str]:\n    """Splits it."""\n    return line.split("\\t")\n\n',
            "if count < 10 and flags & 4:\n    print(f'{name!r}: {count:>5}')\n",
            "WORD = re.compile(r'\\w+\\s*(?P<rest>.*)$')\n",
        ),
        "",
    ),
    "rust": (
        "use std::collections::HashMap;\n\n",
        (
            "fn first<'a, T>(items: &'a [T]) -> Option<&'a T> {\n\titems.first()\n}\n",
            'let seen: HashMap<String, Vec<u8>> = HashMap::new();\nprintln!("{seen:?}\\n");\n',
        ),
        "",
    ),
    "diff": (
        "--- a/src/app.py\n+++ b/src/app.py\n",
        (
            "@@ -1,3 +1,3 @@\n def main():\n-    run(debug=True)\n+    run(debug=False)\n \n",
            "@@ -9 +9 @@\n-\tlimit = 5\n+\tlimit = 50\n\\ No newline at end of file\n",
        ),
        "",
    ),
    "markdown": (
        "",
        (
            '```json\n{"retries": 3, "hosts": ["a", "b"]}\n```\n',
            "# Setup\n\nRun `make test`, then read [the guide](docs/guide.md).  \n\n",
            "```sh\npip install -e '.[dev]'\n```\n",
            "| Flag | Means |\n| --- | --- |\n| `-v` | **more** output |\n\n> Note: a < b\n",
        ),
        "",
    ),
    "shell": (
        "",
        (
            'grep -rn "TODO" src/ 2>&1 | head -n 20 && echo "$HOME" >> /tmp/out.txt\n',
            "cat <<'EOF' > notes.txt\n  ${name:-none} costs $5\nEOF\n",
            "find . -name '*.log' \\\n  -exec wc -l {} \\;\n",
        ),
        "",
    ),
    "html": (
        '<!DOCTYPE html>\n<html lang="en">\n',
        (
            '  <a href="/find?q=a&amp;page=2">Tom &amp; Jerry&nbsp;&copy;</a><br/>\n',
            '  <input name="city" value="Zürich">\n  <!-- <param name="x"> -->\n',
            "  <script>if (a < b && c) { go('</div>'); }</script>\n",
        ),
        "</html>\n",
    ),
    "csv": (
        "id,name,total\r\n",
        ('007,"Smith, ""Jo""",-0.50\r\n', "12,Åsa,1e3\r\n", '13,"two\nlines",\r\n'),
        "",
    ),
    "log": (
        "",
        (
            "2024-02-29T13:05:00Z \x1b[31mERROR\x1b[0m [main] C:\\new\\table.txt: not found\n",
            'Traceback (most recent call last):\n  File "<stdin>", line 1, in <module>\n',
            '{"level": "info", "took": 0.25, "user": null}\n',
        ),
        "",
    ),
}


def draw_document(draw: Draw) -> str:
    head, parts, tail = DOCUMENTS[pick(draw, list(DOCUMENTS))]
    text = head + "".join(pick(draw, parts) for _ in range(between(draw, 1, 3))) + tail
    return pick(draw, (text, text.strip()))
