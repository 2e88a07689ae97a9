import pytest

from digline.core.refusals import Refusal
from digline.host.worker.config import read_config

LEAST = """\
[[suite]]
tenant = "acme"
name = "support"
environment = "staging"
repository = "git@git.example.com:house/app.git"
branch = "main"
file = "suite.toml"
cases = "stored"
"""


@pytest.fixture
def read(tmp_path):
    def call(text, encoding="utf-8"):
        (tmp_path / "worker.toml").write_text(text, encoding, newline="")
        return read_config(tmp_path / "worker.toml").jobs

    return call


def test_a_file_that_windows_saved_is_the_same(read):
    assert read(LEAST.replace("\n", "\r\n"), "utf-8-sig") == read(LEAST)


def test_paths_are_from_the_files_folder_and_addresses_stay(read, tmp_path):
    (tmp_path / "cases.csv").touch()
    second = (
        LEAST.replace("support", "billing")
        .replace('"stored"', '"cases.csv"')
        .replace("git@git.example.com:", "")
    )
    remote, local = read(f'sandbox = "none"\n{LEAST}{second}sandbox = "bubblewrap"')
    assert (remote.repository, remote.cases, remote.confined) == (
        "git@git.example.com:house/app.git",
        "stored",
        False,
    )
    assert (local.repository, local.cases, local.confined) == (
        f"{tmp_path}/house/app.git",
        f"{tmp_path}/cases.csv",
        True,
    )


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "lists no suite"),
        (LEAST.replace("[[suite]]", "[suite]"), r"\[\[suite\]\]"),
        (LEAST + LEAST, "#2: The suite support is listed twice"),
        (LEAST.replace('branch = "main"', ""), "branch is missing"),
        (LEAST.replace('"main"', '""'), "branch"),
        (LEAST.replace("acme", "../acme"), "tenant"),
        (LEAST.replace("suite.toml", "../suite.toml"), "within the repository"),
        (LEAST.replace("stored", "absent.csv"), "a file that exists"),
        (LEAST + "servces = []", "Did you mean services"),
        (LEAST + 'services = "llm:443"', "services cannot be"),
        (LEAST + 'services = ["https://llm.internal"]', "a host and a port"),
        (LEAST + 'env = ["DIGLINE_TEST_UNSET"]', "lacks DIGLINE_TEST_UNSET"),
        (LEAST + 'env = ["KEY=secret"]', "'KEY=…'"),
        (LEAST + 'env = ["PATH"]', "other than PATH"),
        (LEAST + 'ready = "127.0.0.1:8000"', "Give an address"),
        (LEAST + 'start = "a"\ndeploy = "b"', "not both"),
        (LEAST + "minutes = 0", "above 0"),
        (LEAST + "minutes = inf", "at most"),
        (LEAST + "sandbox = false", "sandbox cannot be"),
        (LEAST + "#" * 2**20, "limit of 1 MB"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_a_slip_is_named(read, text, named):
    with pytest.raises(Refusal, match=named):
        read(text)
