"""Where everything lives under `.digline/`."""

from dataclasses import dataclass
from pathlib import Path

from digline.core.phrases import say
from digline.core.refusals import NotFound
from digline.core.validation import is_segment, require_segment
from digline.store.files import STORE_FOLDER, names_in


@dataclass(frozen=True, slots=True)
class StoredSuite:
    """The place of one suite in a store. `root` is the folder that holds `.digline/`."""

    root: Path
    tenant: str
    name: str

    def __post_init__(self) -> None:
        require_segment("tenant", self.tenant)
        require_segment("name", self.name)

    def area(self, name: str) -> Path:
        return self.root / STORE_FOLDER / self.tenant / name

    def folder(self, area: str) -> Path:
        return self.area(area) / self.name

    def file(self, area: str, suffix: str) -> Path:
        return self.area(area) / f"{self.name}{suffix}"

    @property
    def baseline(self) -> Path:
        return self.file("baselines", ".json")

    @property
    def lock(self) -> Path:
        """Held by whatever changes or removes stored documents."""
        return self.file("locks", ".lock")

    @property
    def erasure(self) -> Path:
        """There while an erasure is unfinished."""
        return self.file("erasing", ".json")

    def run(self, key: str) -> Path:
        return self.of_run("runs", key)

    def of_run(self, area: str, key: str, suffix: str = ".json") -> Path:
        if not key or key.startswith(".") or "\0" in key or Path(key).name != key:
            raise no_such_run(key)
        return self.folder(area) / f"{key}{suffix}"


def no_such_run(key: str) -> NotFound:
    return NotFound(say("There is no run {key}.", key=key), say("See the stored runs with: digline list"))


def accounts_file(root: Path) -> Path:
    # No tenant's name starts with a dot.
    return root / STORE_FOLDER / ".accounts" / "accounts.sqlite"


def activity_file(root: Path, tenant: str) -> Path:
    return root / STORE_FOLDER / require_segment("tenant", tenant) / "activity" / "activity.sqlite"


def has_perimeter(root: Path) -> bool:
    """Whether the store has an account, or has closed its baselines on handing over a projection."""
    return accounts_file(root).exists() or any((root / STORE_FOLDER).glob("*/baselines/.gitignore"))


def tenants_in(root: Path) -> list[str]:
    return [name for name in names_in(root / STORE_FOLDER) if is_segment(name)]


def suites_in(root: Path, tenant: str) -> list[StoredSuite]:
    folder = root / STORE_FOLDER / require_segment("tenant", tenant)
    names = {
        name
        for area in ("runs", "journal")
        for name in names_in(folder / area)
        if (folder / area / name).is_dir()
    }
    names.update(names_in(folder / "baselines", ".json"))
    return [StoredSuite(root, tenant, name) for name in sorted(names) if is_segment(name)]


def suites_being_erased(root: Path) -> list[StoredSuite]:
    intents = (root / STORE_FOLDER).glob("*/erasing/*.json")
    places = [(path.parts[-3], path.stem) for path in intents]
    return [StoredSuite(root, *place) for place in places if all(map(is_segment, place))]
