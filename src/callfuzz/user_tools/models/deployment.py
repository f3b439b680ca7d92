"""From what `--model` names to a family, with the reason."""

import os
from dataclasses import dataclass
from pathlib import Path

from callfuzz.errors import UsageError, located
from callfuzz.user_tools.models import names, template_files
from callfuzz.user_tools.models.templates import families_writing, spells_null_as

_OTHER_WAYS = "Give a folder with its chat template, or --family"


@dataclass(frozen=True)
class Deployment:
    model: str
    family: str
    # Completes "known from …".
    decided_by: str

    def in_words(self) -> str:
        return f"{self.model} writes {self.family}, as known from {self.decided_by}."


def deployment_of(model: str) -> Deployment:
    if not (model := model.strip()):
        raise UsageError("--model is empty; give a name on the model hub, or a folder")
    with located(f"--model {model}"):
        if os.path.exists(path := os.path.expanduser(model)):  # noqa: PTH110, PTH111
            return _by_template(model, template_files.in_folder(Path(path)))
        if model.startswith((".", "/", "~")):
            raise UsageError("no such folder")
        series = names.series_of(model)
        if series and names.is_the_makers(model, series):
            return Deployment(model, series.family, "the table of well-known models")
        if "/" not in model:
            raise _not_one_model(model)
        try:
            template = template_files.on_hub(model)
        except UsageError as error:
            if series:
                reason = f"its name alone, which is like {series.example}: {error}"
                return Deployment(model, series.family, reason)
            if names.resembling(model):
                raise _not_one_model(model) from None
            raise UsageError(f"{error}. {_OTHER_WAYS}") from None
        return _by_template(model, template)


def _by_template(model: str, template: str) -> Deployment:
    found, series = families_writing(template), names.series_of(model.rstrip("/"))
    family = next((f for f in found if series and f.name == series.family), found[0])
    reason = "its chat template"
    if others := [other.name for other in found if other is not family]:
        reason += f", which also fits --family {' or '.join(others)}"
    if not spells_null_as(template, family):
        reason += ". The template spells null in another way, so verdicts on null may not hold"
    return Deployment(model, family.name, reason)


def _not_one_model(model: str) -> UsageError:
    choices = "".join(f"\n  {s.example} ({s.family})" for s in names.resembling(model))
    if choices:
        return UsageError(f"is ambiguous. Give the model's whole name, such as:{choices}")
    return UsageError(f"is no well-known model. {_OTHER_WAYS}, or its name as PUBLISHER/MODEL")
