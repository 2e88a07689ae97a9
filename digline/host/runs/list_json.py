"""A list of runs as programs read it. It holds keys, numbers and what a projection also has."""

from digline.host.runs.run_list import Listing
from digline.report.json_output import OUTPUT_VERSION, Json, verdict_fields, verdict_json
from digline.store.cache.disk import Damaged
from digline.store.index.summaries import RunSummary


def listing_json(listing: Listing) -> Json:
    return {
        "output_version": OUTPUT_VERSION,
        "total": listing.total,
        "baseline_key": listing.baseline.key if isinstance(listing.baseline, RunSummary) else None,
        "latest_refused": listing.doubt,
    }


def run_row(listing: Listing, run: RunSummary | Damaged) -> Json:
    listed: Json = {"key": run.key or None, "state": listing.state_of(run), "damaged": run.damaged}
    if isinstance(run, Damaged):
        return listed
    known = {name: getattr(run, name) for name in ("created_at", "environment", "git_commit", "config_hash")}
    fields = verdict_fields(run.verdict)
    counts = {name: fields[name] for name in ("cases", "worse_cases", "worse_measures", "unjudged")}
    return verdict_json(run.verdict) | known | counts | listed
