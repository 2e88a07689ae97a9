"""A prompt with places for a case's variables."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from digline.core.identity import canonical_json
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.inputs.text_files import read_text

_PLACEHOLDER = re.compile(r"\{([^\W\d]\w*)\}")


class PromptTemplate:
    """A prompt, read from a file, in which each `{name}` takes the case's variable of that name.

    Only an identifier in braces is replaced, so JSON in the prompt needs no escaping. Values are put in as
    they are, and are not searched for more names. A file that cannot be read raises `Refusal`.

    >>> template = PromptTemplate.from_text('Classify "{message}". Reply as {"intent": "..."}.')
    >>> template.render({"message": "I lost my card"})
    'Classify "I lost my card". Reply as {"intent": "..."}.'
    """

    def __init__(self, path: str | Path) -> None:
        self.name = str(path)
        self.path: Path | None = Path(path).absolute()
        self.text = read_text(self.path)

    @classmethod
    def from_text(cls, text: str, *, name: str = "<inline>") -> Self:
        """Make a template from text in place of a file. `name` is what error messages call it."""
        template = cls.__new__(cls)
        template.name, template.path, template.text = name, None, text
        return template

    @property
    def variables(self) -> frozenset[str]:
        """The names of the variables that the prompt uses."""
        return frozenset(_PLACEHOLDER.findall(self.text))

    def render(self, provided: Mapping[str, object], *, case_id: str = "") -> str:
        """Return the prompt with its variables filled in from `provided`.

        A mapping, a list or a tuple goes in as JSON, and anything else as `str` gives it. Extra variables are
        ignored. A missing one raises `Refusal`, whose text names `case_id`.
        """
        if missing := sorted(name for name in self.variables if name not in provided):
            raise Refusal(
                say(
                    "The case {id} lacks what {prompt} uses: {names}.",
                    id=repr(case_id),
                    prompt=self.name,
                    names=missing,
                ),
                say("Add it to the case's variables, or correct the prompt."),
            )
        return _PLACEHOLDER.sub(lambda place: _as_text(provided[place[1]]), self.text)


def _as_text(value: object) -> str:
    return canonical_json(value) if isinstance(value, Mapping | list | tuple) else str(value)
