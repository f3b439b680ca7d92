"""`callfuzz grammar`."""

from pathlib import Path

import click

from callfuzz import files
from callfuzz.case import Case
from callfuzz.cli import options as shared
from callfuzz.errors import expect, located
from callfuzz.formats.reference_grammar import reference_grammar
from callfuzz.reports.progress import say
from callfuzz.runner.regression.loading import checked


@click.command()
@click.argument("file", type=shared.PATH)
@click.option("--json", is_flag=True, expose_value=False, help="The output is always JSON.")
def grammar(file: Path) -> int:
    """Print the reference DeepSeek V4.1 structural tag for a request.

    FILE is a case, a finding or an OpenAI chat request, or - for standard input. Schema keywords
    that the tag cannot enforce are named on standard error.
    """
    data = files.read_json(file)
    with located(files.label(file)):
        data = expect(data, dict, "a request")
        data = expect(data.get("case", data), dict, '"case"')
        if "messages" in data or "model" in data:
            data = {key: value for key, value in data.items() if key in Case.__dataclass_fields__}
        request = checked(Case.from_json({"family": "deepseek_v41", "chunks": []} | data))
        built = reference_grammar(request)
    for keyword in built.unenforced:
        say(str(keyword))
    shared.print_json(built.tag)
    return 0
