"""A prompt and a model, as the application under test."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from digline.core.cases import Case, Response
from digline.core.document.parts import ConfigValue
from digline.core.outputs import Output
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.targets.chat import ChatModel, fingerprint_of
from digline.targets.prompts import PromptTemplate


class ProviderTarget:
    DEFAULT_JOBS: ClassVar[int] = 8

    def __init__(
        self,
        prompt_file: str | Path,
        chat: ChatModel,
        *,
        system: str | None = None,
        system_file: str | Path | None = None,
    ) -> None:
        if system is not None and system_file is not None:
            raise Refusal(say("Give system or system_file, and not both."))
        self.chat = chat
        # A file is recorded whole. Of a text, it must still show that it changed.
        self._inline = {"system": fingerprint_of(system)} if system else {}
        self.prompt = PromptTemplate(prompt_file)
        self.system = PromptTemplate.from_text(system, name="system") if system else None
        if system_file is not None:
            self.system = PromptTemplate(system_file)

    @property
    def config(self) -> Mapping[str, ConfigValue]:
        return self.chat.config | self._inline

    @property
    def price_digest(self) -> str:
        return self.chat.pricing.digest(self.chat.model) if self.chat.pricing else ""

    def artifacts(self) -> list[Path]:
        return [template.path for template in (self.prompt, self.system) if template and template.path]

    def preflight(self, cases: Sequence[Case]) -> None:
        for case in cases:
            self._render(case)
        self.chat.preflight()

    def __call__(self, case: Case) -> Response:
        response = self.chat.ask(*self._render(case))
        return replace(response, output=self.parse(str(response.output)))

    def parse(self, text: str) -> Output:
        """Override this to give the checks a mapping or messages."""
        return text

    def close(self) -> None:
        self.chat.close()

    def _render(self, case: Case) -> tuple[str, str | None]:
        system = self.system.render(case.vars, case_id=case.id) if self.system else None
        return self.prompt.render(case.vars, case_id=case.id), system


class NamedTarget(ProviderTarget):
    """The target of one provider, made from a model's name and that provider's settings."""

    CHAT: ClassVar[type[ChatModel]]

    def __init__(
        self,
        prompt_file: str | Path,
        model: str,
        max_tokens: int,
        *,
        system: str | None = None,
        system_file: str | Path | None = None,
        **settings: Any,
    ) -> None:
        chat = self.CHAT(model, max_tokens, **settings)
        super().__init__(prompt_file, chat, system=system, system_file=system_file)
