"""A made-up bank's store, with a run in each state. Each release has only the files that it changes."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from digline.clock import timestamp
from digline.host.baselines.approval import promote
from digline.host.demo.store import copy_files, store_cases
from digline.host.runs.runner import run_suite
from digline.host.suites.case_sources import CaseChoice
from digline.host.suites.checkout import SuiteOptions, open_checkout
from digline.store.baselines.baseline import NO_BASELINE


def stage_bank(folder):
    releases = sorted((Path(__file__).parent / "releases").iterdir())
    for number, release in enumerate(releases):
        copy_files(release, folder)
        moment = datetime.now(UTC) - timedelta(days=len(releases) - number - 1)
        options = SuiteOptions(root=folder, store=folder, suite=str(folder / "suite.py"))
        if number == 0:
            reason = "Le domande più frequenti al servizio clienti."
            store_cases(
                open_checkout(options).stored, folder / "cases.json", reason, moment - timedelta(hours=1)
            )
        checkout = open_checkout(options, cases=CaseChoice(stored=True))
        run = run_suite(checkout, created_at=timestamp(moment))
        if number == 0:
            promote(
                checkout.stored,
                run.key,
                replacing=NO_BASELINE,
                rules=run.config_hash,
                by="owner",
                reason="Prima versione collaudata, pronta per i clienti.",
                promoted_at=timestamp(moment + timedelta(hours=2)),
            )
