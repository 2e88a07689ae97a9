"""A prompt and a model, as the application under test."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from digline.core.cases import Case, Response, Variables
from digline.core.document.parts import ConfigValue
from digline.core.outputs import Message, Output
from digline.core.phrases import say
from digline.core.refusals import Refusal
from digline.targets.chat import ChatModel, fingerprint_of
from digline.targets.conversations import converse, is_turns, turn_variable
from digline.targets.prompts import PromptTemplate
from digline.targets.reasoning import without_reasoning
from digline.targets.retries import CallFailed


class ProviderTarget:
    """A target that fills in a prompt from each case's variables, and sends it to a `ChatModel`.

    `prompt_file` is a `PromptTemplate`. So is the system prompt, given as text in `system` or as a file in
    `system_file`. The files are read at once, from the current folder, and recorded with each run. A reply
    that is empty, refused, filtered or cut off gives the case error verdicts. Reasoning such as
    `<think>…</think>` is no part of the answer.

    A case with `turns` is sent as a growing conversation. Each turn fills the prompt's `{turn}`, or else its
    one variable that the case leaves empty. A prompt with no such place follows the system prompt.

    For a built-in provider, use `OpenAITarget`, `AnthropicTarget` or `BedrockTarget`.

    >>> from pathlib import Path
    >>> _ = Path("prompt.md").write_text("Answer briefly: {question}")
    >>> class Echo(ChatModel):
    ...     PROVIDER = "echo"
    ...
    ...     def complete(self, prompt, system):
    ...         return Completion(prompt)
    >>> target = ProviderTarget("prompt.md", Echo("any", max_tokens=300))
    >>> target(Case("fees", vars={"question": "What does a transfer cost?"})).output
    'Answer briefly: What does a transfer cost?'
    """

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
        """The settings that a run records: the model's, and a digest of `system` if it was given as text."""
        return self.chat.config | self._inline

    @property
    def price_digest(self) -> str:
        """The digest of the declared price, for `Suite.config_hash`. It is empty if there is no price."""
        return self.chat.pricing.digest(self.chat.model) if self.chat.pricing else ""

    def artifacts(self) -> list[Path]:
        """Return the paths of the prompt files, which a run records as files under test."""
        return [template.path for template in (self.prompt, self.system) if template and template.path]

    def preflight(self, cases: Sequence[Case]) -> None:
        """Raise `Refusal` if a case lacks a variable that a prompt uses, or if the model cannot be set up."""
        for case in cases:
            self._render(case, case.turns[0] if self._is_conversation(case) else None)
        self.chat.preflight()

    def __call__(self, case: Case) -> Response:
        """Ask the model about one case, and return its answer."""
        if self._is_conversation(case):
            response = converse(case.turns, partial(self._ask_turn, case))
        else:
            response = self._answer(self.chat.ask(*self._render(case)))
        return replace(response, output=self.parse(str(response.output)))

    def parse(self, text: str) -> Output:
        """Turn the model's text into the answer that the checks are given. By default it stays as it is.

        Override this to return a mapping or messages. If it raises, the case gets error verdicts.
        """
        return text

    def close(self) -> None:
        """Close the model's client. A `client` that you passed in is left open."""
        self.chat.close()

    def _is_conversation(self, case: Case) -> bool:
        """Whether to ask turn by turn. Not if a prompt reads a column `turns` as a variable."""
        templates = filter(None, (self.prompt, self.system))
        return bool(case.turns) and not any(is_turns(name) for each in templates for name in each.variables)

    def _ask_turn(self, case: Case, turn: str, history: Sequence[Message]) -> Response:
        sent = [
            Message("user", self._render(case, each.content)[0]) if each.role == "user" else each
            for each in history
        ]
        return self._answer(self.chat.ask(*self._render(case, turn), sent))

    def _answer(self, response: Response) -> Response:
        text = str(response.output)
        answer = text if self.chat.keep_reasoning else without_reasoning(text)
        if answer != text and not (answer or response.metadata.get("tools")):
            raise CallFailed("the reply has reasoning, and no answer")
        return replace(response, output=answer)

    def _render(self, case: Case, turn: str | None = None) -> tuple[str, str | None]:
        """The user's message, and the system prompt."""
        place = None if turn is None else turn_variable(case, self.prompt.variables)
        system = self.system.render(case.vars, case_id=case.id) if self.system else None
        prompt = self.prompt.render(
            Variables({**case.vars, place: turn}) if place else case.vars, case_id=case.id
        )
        if turn is None or place:
            return prompt, system
        return turn, "\n\n".join(filter(None, (system, prompt))) or None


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
