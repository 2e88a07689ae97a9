"""Every address, its view, and who may open it."""

from digline.server.dispatch import ANY_ROLE, BEARER, NAMED, OWNER, PUBLIC, SIGNED_IN, Address
from digline.server.errors import API
from digline.server.views import (
    activity,
    api,
    case,
    diff,
    erase,
    guide,
    people,
    promote,
    reference,
    resolve,
    run,
    sign_in,
    suites,
)

TENANT = "/tenants/{tenant}"
SUITE = TENANT + "/suites/{suite}"

ADDRESSES = [
    Address("GET", "/healthz", sign_in.health, PUBLIC),
    Address("GET", "/login", sign_in.form, PUBLIC),
    Address("POST", "/login", sign_in.submit, PUBLIC),
    Address("GET", "/login/{ticket}", sign_in.by_link, PUBLIC),
    Address("GET", "/sso", sign_in.to_provider, PUBLIC),
    Address("GET", "/sso/callback", sign_in.from_provider, PUBLIC),
    Address("GET", "/password", sign_in.password_form, SIGNED_IN),
    Address("POST", "/password", sign_in.change_password, SIGNED_IN),
    Address("GET", "/logout", sign_in.confirm_leaving, SIGNED_IN),
    Address("POST", "/logout", sign_in.leave, SIGNED_IN),
    Address("GET", "/", suites.overview, SIGNED_IN),
    Address("GET", "/guide", guide.page, SIGNED_IN),
    Address("GET", SUITE, suites.history, ANY_ROLE),
    Address("GET", SUITE + "/live", suites.live, ANY_ROLE),
    Address("GET", SUITE + "/diff", diff.page, ANY_ROLE),
    Address("GET", SUITE + "/cases/{token}", case.page, ANY_ROLE),
    Address("GET", SUITE + "/runs/{key}", run.report, ANY_ROLE),
    Address("POST", SUITE + "/runs/{key}", run.search, ANY_ROLE),
    Address("GET", SUITE + "/runs/{key}/cases.csv", run.spreadsheet, ANY_ROLE),
    Address("GET", SUITE + "/runs/{key}/report.html", run.download, ANY_ROLE),
    Address("GET", SUITE + "/runs/{key}/promote", promote.form, OWNER),
    Address("POST", SUITE + "/runs/{key}/promote", promote.submit, OWNER),
    Address("POST", SUITE + "/runs/{key}/decide", promote.decline, OWNER),
    Address("GET", SUITE + "/runs/{key}/decide", promote.form, OWNER),
    Address("GET", SUITE + "/runs/{key}/receipt", promote.receipt, OWNER),
    Address("GET", SUITE + "/reference", reference.page, ANY_ROLE),
    Address("GET", SUITE + "/reference/baseline.json", reference.download, ANY_ROLE),
    Address("GET", SUITE + "/resolve", resolve.form, NAMED),
    Address("POST", SUITE + "/resolve", resolve.submit, NAMED, takes_file=True),
    Address("GET", SUITE + "/erase", erase.form, OWNER),
    Address("POST", SUITE + "/erase", erase.submit, OWNER),
    Address("GET", TENANT + "/activity", activity.page, OWNER),
    Address("GET", TENANT + "/people", people.page, OWNER),
    Address("POST", TENANT + "/people", people.submit, OWNER),
    Address("GET", API + SUITE + "/baseline", api.baseline, BEARER),
    Address("GET", API + SUITE + "/runs", api.runs, BEARER),
    Address("GET", API + SUITE + "/runs/{key}", api.run, BEARER),
    Address("GET", API + SUITE + "/runs/{key}/gate", api.gate, BEARER),
]
