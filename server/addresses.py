"""Every address, its view, and who may open it."""

from digline.server.routing import ANY_ROLE, OWNER, PUBLIC, SIGNED_IN, Address
from digline.server.views import case, diff, guide, promote, reference, run, sign_in, suites

SUITE = "/tenants/{tenant}/suites/{suite}"

ADDRESSES = [
    Address("GET", "/healthz", sign_in.health, PUBLIC),
    Address("GET", "/login", sign_in.form, PUBLIC),
    Address("POST", "/login", sign_in.submit, PUBLIC),
    Address("GET", "/login/{ticket}", sign_in.by_link, PUBLIC),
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
]
