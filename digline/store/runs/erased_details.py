"""A run's details after an erasure."""

from collections.abc import Mapping
from dataclasses import replace

from msgspec import structs

from digline.core.document.json_text import json_line
from digline.core.run_details import CaseDetails, Details
from digline.store.base.personal_data import Erasure


def new_digests(details: Details, erasure: Erasure) -> dict[str, str]:
    """What striking makes of each field's digest. A run that kept no inputs has to be told."""
    found: dict[str, str] = {}
    for case in (each for each in details.cases if each.id in erasure.struck):
        old, new = case.digested() or {}, case.struck(erasure.person).digested() or {}
        found |= {old[name]: new[name] for name in old if old[name] != new[name]}
    return found


def erased_details(details: Details, erasure: Erasure, renewed: Mapping[str, str]) -> Details:
    def struck(case: CaseDetails) -> CaseDetails:
        case = case.struck(erasure.person)
        digests = {name: renewed.get(each, each) for name, each in (case.digested() or {}).items()}
        return case._replace(digests=case.digests and json_line(digests))

    kept = (case.regrouped(erasure.groups) for case in details.cases if case.id not in erasure.tokens)
    info, rules = details.info, details.rules
    if info:
        label, files = erasure.mentions.strike(info.label), erasure.record(info.files)
        info = structs.replace(info, label=label, files=files)
    if rules:
        each = tuple(structs.replace(rule, settings=erasure.record(rule.settings)) for rule in rules.rules)
        rules = structs.replace(rules, rules=each)
    cases = [struck(case) if case.id in erasure.struck else case for case in kept]
    return replace(details, cases=cases, info=info, rules=rules)
