import sys
from pathlib import Path

import jinja2

from digline.report.compiled_templates import CompiledTemplates


def rendered(source, locale):
    environment = jinja2.Environment(
        loader=jinja2.DictLoader({"t": source}), bytecode_cache=CompiledTemplates(locale)
    )
    environment.filters["spell"] = lambda value: f"{value} in {locale}"
    return environment.get_template("t").render()


def test_what_is_kept_is_of_one_text_and_one_language_and_may_be_unwritable(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "pycache_prefix", str(tmp_path))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    assert rendered("{{ 1|spell }}", "en") == "1 in en" and not list(tmp_path.rglob("*.cache"))

    Path(CompiledTemplates("en").directory).mkdir(parents=True)
    asked = [("{{ 1|spell }}", "en"), ("{{ 1|spell }}", "it"), ("{{ 2|spell }}", "en")]
    assert [rendered(*each) for each in asked] == ["1 in en", "1 in it", "2 in en"]
    assert len(list(tmp_path.rglob("*.cache"))) == 2
