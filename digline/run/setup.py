"""What a run records of the system under test: its files, and how the target and judges were set up."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from digline.core.checks.repeated import innermost
from digline.core.document.parts import Artifact, ConfigValue, SystemConfig
from digline.core.identity import canonical, canonical_json
from digline.core.refusals import Refusal
from digline.core.wording import say
from digline.run.suite import Suite
from digline.run.text_files import read_bytes


@dataclass(frozen=True, slots=True)
class Files:
    """Both by path from the root."""

    artifacts: Mapping[str, Artifact]
    pinned: tuple[str, ...]


def read_files(suite: Suite, target: object, *, folder: Path, root: Path) -> Files:
    """Read the files under test. Relative paths start from `folder`, and none may leave `root`."""
    root = root.resolve()

    def from_root(path: str | Path) -> str:
        if not (resolved := (folder / path).resolve()).is_relative_to(root):
            raise Refusal(
                say("The file {path} is outside the root, {root}.", path=str(path), root=str(root)),
                say("Move it inside, or widen --root."),
            )
        return resolved.relative_to(root).as_posix()

    of_target = named() if callable(named := getattr(target, "artifacts", None)) else ()
    paths = sorted({from_root(path) for path in (*suite.artifacts, *of_target)})
    pinned = tuple(sorted({from_root(path) for path in suite.pinned}))
    if strays := [path for path in pinned if path not in paths]:
        raise Refusal(
            say("A pinned file is not among the artifacts: {paths}.", paths=strays),
            say("Add it to the suite's artifacts."),
        )
    return Files({path: _artifact(read_bytes(root / path)) for path in paths}, pinned)


def target_config(target: object) -> SystemConfig:
    return SystemConfig(_config_of(target))


def judge_config(suite: Suite) -> SystemConfig:
    """Names every judge. Settings are kept where all the judges are one model, and agree on them."""
    judges = (getattr(innermost(check), "judge", None) for check in suite.assertions)
    configs = [config for config in map(_config_of, judges) if config]
    names = sorted({f"{c['provider']}/{c['model']}" for c in configs if c.get("provider") and c.get("model")})
    if not configs or len(names) > 1:
        return SystemConfig(identities=tuple(names))
    shared = {
        key: value for key, value in configs[0].items() if all((key, value) in c.items() for c in configs)
    }
    return SystemConfig(shared, identities=tuple(names))


def _config_of(owner: object) -> dict[str, ConfigValue]:
    config = getattr(owner, "config", None)
    if not isinstance(config, Mapping):
        return {}
    plain = canonical(config)
    return {key: canonical_json(v) if isinstance(v, list | dict) else v for key, v in plain.items()}


def _artifact(data: bytes) -> Artifact:
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = None
    return Artifact(hashlib.sha256(data).hexdigest(), text)
