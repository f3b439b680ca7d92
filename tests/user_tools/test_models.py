import json

import pytest

from callfuzz.errors import UsageError
from callfuzz.formats import FAMILIES
from callfuzz.user_tools.models import names, rendering, template_files
from callfuzz.user_tools.models.deployment import deployment_of


def template(call):
    """Its system prompt names other families' markers, as real ones do."""
    return (
        "Never write [TOOL_CALLS] or <tool_call><function=f>."
        "{% for m in messages %}{% generation %}{{ m.content or '' }}{% endgeneration %}"
        "{% for c in m.tool_calls or [] %}{% set f = c.function %}" + call + "{% endfor %}"
        "<end>{% endfor %}"
    )


def each(argument):
    return "{% for k, v in f.arguments.items() %}" + argument + "{% endfor %}"


JSON = template(
    '<tool_call>\n{"name": "{{ f.name }}", "arguments": {{ f.arguments | tojson }}}\n</tool_call>'
)
XML = template(
    "<tool_call>\n<function={{ f.name }}>\n"
    + each("<parameter={{ k }}>\n{{ v }}\n</parameter>\n")
    + "</function>\n</tool_call>"
)
PAIR = "<arg_key>{{ k }}</arg_key><arg_value>{{ v if v is string else v | tojson }}</arg_value>"
KEYS = template("<tool_call>{{ f.name }}" + each(PAIR) + "</tool_call>")


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    """By model, the text of its tokenizer_config.json. Any other is out of reach."""
    from huggingface_hub import errors

    served = {}

    def download(model, name):
        if model not in served:
            raise errors.LocalEntryNotFoundError("offline")
        if name != "tokenizer_config.json":
            raise errors.EntryNotFoundError(name)
        (path := tmp_path / name).write_text(json.dumps({"chat_template": served[model]}))
        return str(path)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    return served


@pytest.fixture
def folder_with(tmp_path):
    def save(text, name="chat_template.jinja"):
        (tmp_path / "model").mkdir(exist_ok=True)
        (tmp_path / "model" / name).write_bytes(text.encode())
        return str(tmp_path / "model")

    return save


@pytest.mark.parametrize(
    ("text", "family"), [(JSON, "hermes"), (XML, "qwen3_coder"), (KEYS, "glm47")], ids=range(3)
)
def test_formats_that_share_a_marker_are_told_apart(folder_with, text, family):
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
        found = deployment_of(folder_with(saved))
        assert found.family == family
        assert found.decided_by.startswith("its chat template") and "null" not in found.decided_by


def test_the_template_for_tools_is_taken_from_a_tokenizers_list(folder_with):
    listed = [{"name": "default", "template": "Hi"}, {"name": "tool_use", "template": KEYS}]
    folder = folder_with(json.dumps({"chat_template": listed}), "tokenizer_config.json")
    assert deployment_of(folder).family == "glm47"


def test_another_spelling_of_null_is_pointed_out(folder_with):
    text = XML.replace("{{ v }}", "{{ v if v is string else v | tojson }}")
    assert "spells null in another way" in deployment_of(folder_with(text)).decided_by


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (KEYS.replace("<arg_value>", "\n<arg_value>"), "in no covered format.*<arg_key>city"),
        (template(""), "writes no tool calls"),
        ("{% if %}", "its chat template fails"),
        ("{{ messages.__class__.__base__.__subclasses__() }}", "is unsafe"),
        ("{{ 'x' * 10**10 }}", "more than the limit"),
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "limit"),
    ],
    ids=range(6),
)
def test_a_template_that_tells_no_family_is_refused(monkeypatch, folder_with, text, message):
    monkeypatch.setattr(rendering, "_SECONDS", 0.2)
    with pytest.raises(UsageError, match=message):
        deployment_of(folder_with(text))


@pytest.mark.parametrize(
    ("model", "family"),
    [
        ("Qwen/Qwen3-Coder-30B-A3B-Instruct", "qwen3_coder"),
        ("Qwen/Qwen3-32B", "hermes"),
        ("qwen3:8b", "hermes"),
        ("deepseek-ai/DeepSeek-V3.2-Exp", "deepseek_v3_1"),
        ("ZAI-ORG/glm-4.7-flash", "glm47"),
        *((series.example, series.family) for series in names._SERIES),
    ],
)
def test_a_well_known_name_needs_no_download(monkeypatch, model, family):
    monkeypatch.delattr(template_files, "on_hub")
    assert FAMILIES[deployment_of(model).family].name == family


def test_a_strangers_model_is_known_by_its_template_before_its_name(hub):
    assert "its name alone" in deployment_of("ada/Qwen3-8B-tuned").decided_by
    hub["ada/Qwen3-8B-tuned"] = XML
    assert deployment_of("ada/Qwen3-8B-tuned").family == "qwen3_coder"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("qwen3", r"(?s)ambiguous.*Qwen3-Coder.*\(qwen3_coder\).*Qwen3-8B \(hermes\)"),
        ("Qwen/Qwen3", "ambiguous"),
        ("zai-org/GLM-4.6", "hub cannot be reached.*or --family"),
        ("./nowhere", "no such folder"),
        ("gpt-9", "no well-known model"),
    ],
)
def test_a_name_that_tells_no_family_is_refused(model, message):
    with pytest.raises(UsageError, match=message):
        deployment_of(model)
