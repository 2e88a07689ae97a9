"""A prompt with places for a case's variables."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from digline.core.identity import canonical_json
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.inputs.text_files import read_text

_PLACE = re.compile(r"\{([^\W\d]\w*)\}")


class PromptTemplate:
    """Each `{identifier}` takes that variable, in one pass. Every other brace is left alone."""

    def __init__(self, path: str | Path) -> None:
        self.name = str(path)
        self.path: Path | None = Path(path).absolute()
        self.text = read_text(self.path)

    @classmethod
    def from_text(cls, text: str, *, name: str = "<inline>") -> Self:
        template = cls.__new__(cls)
        template.name, template.path, template.text = name, None, text
        return template

    @property
    def variables(self) -> frozenset[str]:
        return frozenset(_PLACE.findall(self.text))

    def render(self, provided: Mapping[str, object], *, case_id: str = "") -> str:
        if missing := sorted(self.variables - provided.keys()):
            raise Refusal(
                say(
                    "The case {id} lacks what {prompt} uses: {names}.",
                    id=repr(case_id),
                    prompt=self.name,
                    names=missing,
                ),
                say("Add it to the case's variables, or correct the prompt."),
            )
        return _PLACE.sub(lambda place: _spelt(provided[place[1]]), self.text)


def _spelt(value: object) -> str:
    return canonical_json(value) if isinstance(value, Mapping | list | tuple) else str(value)
