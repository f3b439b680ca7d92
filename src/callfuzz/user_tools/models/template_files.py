"""Finds a model's chat template, in a folder or on the model hub."""

from collections.abc import Callable
from pathlib import Path

from callfuzz import files
from callfuzz.errors import UsageError, expect, located, required

# In the order in which a server prefers them for a request with tools.
_FILES = (
    "additional_chat_templates/tool_use.jinja",
    "chat_template.jinja",
    "chat_template.json",
    "tokenizer_config.json",
)


def in_folder(path: Path) -> str:
    """The path may also be that of the template's own file."""
    if not path.is_dir():
        return _first(lambda _: path)
    return _first(lambda name: path / name if (path / name).is_file() else None)


def on_hub(model: str) -> str:
    """Downloads the template alone. The hub's usual cache, token and offline mode apply."""
    from huggingface_hub import errors, hf_hub_download

    def download(name: str) -> Path | None:
        try:
            return Path(hf_hub_download(model, name))
        except errors.EntryNotFoundError as error:
            # Offline, a file that is not in the cache may well be one that the model lacks.
            unreached.extend([error] * isinstance(error, errors.LocalEntryNotFoundError))
            return None

    unreached: list[Exception] = []
    try:
        return _first(download)
    except UsageError:
        if not unreached:
            raise
        raise UsageError("the model hub cannot be reached, or does not serve it") from None
    except errors.HFValidationError:
        raise UsageError("is neither a folder nor a name on the model hub") from None
    except (OSError, errors.HfHubHTTPError) as error:
        said = next((line for line in str(error).splitlines() if line), type(error).__name__)
        raise UsageError(
            f"the model hub does not serve it ({said}); a gated model needs HF_TOKEN"
        ) from None


def _first(find: Callable[[str], Path | None]) -> str:
    for name in _FILES:
        if (path := find(name)) and (text := _template_in(path)):
            return text
    raise UsageError(f"has no chat template in {', '.join(_FILES[1:])}")


def _template_in(path: Path) -> str:
    if path.suffix.lower() != ".json":
        return files.read_text(path)
    settings = files.read_json(path)
    with located(path):
        found = expect(settings, dict, "the file").get("chat_template") or ""
        if isinstance(found, list):
            entries = [expect(entry, dict, "each template") for entry in found]
            named = {required(e, "name", str): required(e, "template", str) for e in entries}
            found = named.get("tool_use") or named.get("default") or ""
        return expect(found, str, '"chat_template"')
