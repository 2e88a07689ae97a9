"""Every route: its name for `url_for`, its address, its view, who may use it, and what it logs."""

from digline.core.events import Downloaded, Page, Projected, Read
from digline.server.dispatch import DeclaredRoute as Route
from digline.server.errors import API
from digline.server.forms import FILE_OF_CASES, TEXT_TO_RESOLVE
from digline.server.readings import Shows
from digline.server.recent_pages import recent
from digline.server.rights import (
    ANY_ROLE,
    ANY_ROLE_ANY_NAME,
    COMMENTS,
    HOUSE,
    KEEPS_CASES,
    MANAGES_PEOPLE,
    OWN_SUBSCRIPTION,
    OWN_SUITES,
    OWNER,
    OWNER_WITH_ACCOUNT,
    PUBLIC,
    READS_ACTIVITY,
    READS_RECEIPTS,
    SEES_NAMES,
    SIGNED_IN,
    STARTS_SUITES,
    TOKEN_READS,
    TOKEN_REQUESTS,
    TOKENS_SUITES,
)
from digline.server.views import (
    activity,
    api,
    case,
    case_form,
    case_list,
    case_upload,
    case_versions,
    decision,
    erase_person,
    health,
    overview,
    people,
    policy_form,
    reference,
    release_form,
    report,
    request_queue,
    resolve,
    reviews,
    sign_in,
    stand_in_form,
    subscription_form,
    suite_history,
    thread_pages,
    two_runs,
)

TENANT = "/tenants/{tenant}"
SUITE = TENANT + "/suites/{suite}"
RUN = SUITE + "/runs/{key}"
CASE = SUITE + "/cases/{token}"
REQUEST = SUITE + "/requests/{request}"
NEW_STAND_IN = RUN + "/stand-in/{token}"
DRAFT = SUITE + "/drafts/{note}"
STAND_IN = SUITE + "/stand-ins/{note}"
VERSION = SUITE + "/case-versions/{number}"

ROUTES = [
    Route("health", "GET", "/healthz", health.alive, PUBLIC, "nothing", at_once=True),
    Route("ready", "GET", "/readyz", health.ready, PUBLIC, "nothing"),
    Route("login", "GET", "/login", sign_in.form, PUBLIC, "nothing"),
    Route("login", "POST", "/login", sign_in.submit, PUBLIC, "own event"),
    Route("login_by_link", "GET", "/login/{ticket}", sign_in.by_link, PUBLIC, "nothing"),
    Route("sso", "GET", "/sso", sign_in.to_provider, PUBLIC, "nothing"),
    Route("sso_callback", "GET", "/sso/callback", sign_in.from_provider, PUBLIC, "own event"),
    Route("password", "GET", "/password", sign_in.password_form, SIGNED_IN, "nothing"),
    Route("password", "POST", "/password", sign_in.change_password, SIGNED_IN, "own event"),
    Route("logout", "GET", "/logout", sign_in.confirm_leaving, SIGNED_IN, "nothing"),
    Route("logout", "POST", "/logout", sign_in.leave, SIGNED_IN, "own event"),
    # These show no answer, and an open page asks for them again and again.
    Route("overview", "GET", "/", recent(overview.page), OWN_SUITES, "nothing"),
    Route("guide", "GET", "/guide", overview.guide, SIGNED_IN, "nothing"),
    Route("suite", "GET", SUITE, recent(suite_history.page), ANY_ROLE, "nothing"),
    Route("live", "GET", SUITE + "/live", recent(suite_history.live), ANY_ROLE, "nothing"),
    Route("suite", "POST", SUITE, suite_history.search, ANY_ROLE, "nothing"),
    # Reading results.
    Route("diff", "GET", SUITE + "/diff", two_runs.page, ANY_ROLE, Shows(Read, Page.TWO_RUNS)),
    Route("case", "GET", CASE, recent(case.page), ANY_ROLE, Shows(Read, Page.CASE)),
    Route("run", "GET", RUN, recent(report.page), ANY_ROLE, Shows(Read, Page.REPORT)),
    Route("run", "POST", RUN, report.search, ANY_ROLE, Shows(Read, Page.REPORT)),
    Route(
        "spreadsheet",
        "GET",
        RUN + "/cases.csv",
        report.spreadsheet,
        ANY_ROLE,
        Shows(Downloaded, Page.SPREADSHEET),
    ),
    Route(
        "workbook", "GET", RUN + "/cases.xlsx", report.workbook, ANY_ROLE, Shows(Downloaded, Page.SPREADSHEET)
    ),
    Route(
        "report_file",
        "GET",
        RUN + "/report.html",
        report.download,
        ANY_ROLE,
        Shows(Downloaded, Page.REPORT_FILE),
    ),
    # Keeping the cases.
    Route(
        "cases", "GET", SUITE + "/cases", case_list.page, ANY_ROLE_ANY_NAME, Shows(Read, Page.STORED_CASES)
    ),
    Route(
        "cases", "POST", SUITE + "/cases", case_list.search, ANY_ROLE_ANY_NAME, Shows(Read, Page.STORED_CASES)
    ),
    Route(
        "cases_workbook",
        "GET",
        SUITE + "/cases.xlsx",
        case_list.workbook,
        SEES_NAMES,
        Shows(Downloaded, Page.CASES_FILE),
    ),
    Route(
        "cases_json",
        "GET",
        SUITE + "/cases.json",
        case_list.as_json,
        SEES_NAMES,
        Shows(Downloaded, Page.CASES_FILE),
    ),
    Route(
        "set_aside",
        "GET",
        SUITE + "/set-aside",
        case_list.selection,
        KEEPS_CASES,
        Shows(Read, Page.STORED_CASES),
    ),
    Route("set_aside", "POST", SUITE + "/set-aside", case_list.set_aside, KEEPS_CASES, "own event"),
    Route(
        "mend_input",
        "GET",
        SUITE + "/mend-input",
        case_list.selection,
        KEEPS_CASES,
        Shows(Read, Page.STORED_CASES),
    ),
    Route("mend_input", "POST", SUITE + "/mend-input", case_list.mend_input, KEEPS_CASES, "own event"),
    Route("blank_workbook", "GET", SUITE + "/blank.xlsx", case_list.blank, KEEPS_CASES, "nothing"),
    Route("new_suite", "GET", TENANT + "/new-suite", case_list.new_suite, STARTS_SUITES, "nothing"),
    Route("new_case", "GET", SUITE + "/new-case", case_form.blank, KEEPS_CASES, "nothing"),
    Route("new_case", "POST", SUITE + "/new-case", case_form.add, KEEPS_CASES, "own event"),
    Route("case_form", "GET", CASE + "/edit", case_form.page, SEES_NAMES, Shows(Read, Page.CASE_FORM)),
    Route("save_case", "POST", CASE + "/edit", case_form.save, KEEPS_CASES, "own event"),
    Route("upload", "GET", SUITE + "/case-upload", case_upload.form, KEEPS_CASES, "nothing"),
    Route(
        "upload",
        "POST",
        SUITE + "/case-upload",
        case_upload.receive,
        KEEPS_CASES,
        "nothing",
        takes_file=FILE_OF_CASES,
    ),
    Route(
        "preview",
        "GET",
        SUITE + "/case-upload/{ticket}",
        case_upload.preview,
        KEEPS_CASES,
        Shows(Read, Page.CASES_UPLOAD),
    ),
    Route("preview", "POST", SUITE + "/case-upload/{ticket}", case_upload.submit, KEEPS_CASES, "own event"),
    Route("versions", "GET", SUITE + "/case-versions", case_versions.history, SEES_NAMES, "nothing"),
    Route("version", "GET", VERSION, case_versions.page, SEES_NAMES, Shows(Read, Page.CASES_VERSION)),
    Route("restore", "POST", VERSION, case_versions.restore, KEEPS_CASES, "own event"),
    # Reviewing answers.
    Route("reviews", "GET", SUITE + "/reviews", reviews.page, ANY_ROLE, "nothing"),
    Route("next_review", "GET", RUN + "/review", reviews.go_on, KEEPS_CASES, "nothing"),
    Route("review", "POST", CASE, reviews.submit, KEEPS_CASES, "own event"),
    # Requesting runs.
    Route("requests", "GET", SUITE + "/requests", request_queue.page, ANY_ROLE, "nothing"),
    Route("run_now", "POST", SUITE + "/requests", request_queue.run_now, KEEPS_CASES, "own event"),
    Route("request", "GET", REQUEST, request_queue.one, ANY_ROLE, "nothing"),
    Route("decide_request", "POST", REQUEST, request_queue.decide, OWNER_WITH_ACCOUNT, "own event"),
    Route("request_log", "GET", REQUEST + "/log", request_queue.log, OWNER, Shows(Read, Page.REQUEST_LOG)),
    # Asking, and releasing. A thread about a case has its token in the query.
    Route("threads", "GET", SUITE + "/threads", thread_pages.listing, ANY_ROLE, Shows(Read, Page.THREADS)),
    Route("thread", "GET", RUN + "/thread", thread_pages.page, ANY_ROLE, Shows(Read, Page.THREAD)),
    Route("comment", "POST", RUN + "/thread", thread_pages.comment, COMMENTS, "nothing"),
    Route("ask", "GET", RUN + "/ask", thread_pages.houses_page, HOUSE, "nothing"),
    Route("ask", "POST", RUN + "/ask", thread_pages.ask, HOUSE, "own event"),
    Route(
        "reply", "GET", RUN + "/reply", thread_pages.owners_page, OWNER_WITH_ACCOUNT, Shows(Read, Page.THREAD)
    ),
    Route("reply", "POST", RUN + "/reply", thread_pages.reply, OWNER_WITH_ACCOUNT, "nothing"),
    Route("release", "GET", DRAFT, release_form.page, OWNER_WITH_ACCOUNT, Shows(Read, Page.DRAFT)),
    Route("release", "POST", DRAFT, release_form.submit, OWNER_WITH_ACCOUNT, "own event"),
    Route("new_stand_in", "GET", NEW_STAND_IN, stand_in_form.blank, KEEPS_CASES, Shows(Read, Page.DRAFT)),
    Route("new_stand_in", "POST", NEW_STAND_IN, stand_in_form.add, KEEPS_CASES, "own event"),
    Route("stand_in", "GET", STAND_IN, stand_in_form.page, KEEPS_CASES, Shows(Read, Page.DRAFT)),
    Route("stand_in", "POST", STAND_IN, stand_in_form.save, KEEPS_CASES, "own event"),
    # Deciding.
    Route("accept", "GET", RUN + "/accept", decision.form, OWNER, Shows(Read, Page.ACCEPTANCE_FORM)),
    Route("accept", "POST", RUN + "/accept", decision.accept, OWNER, "own event"),
    Route("promote", "GET", RUN + "/promote", decision.form, OWNER, Shows(Read, Page.APPROVAL_FORM)),
    Route("promote", "POST", RUN + "/promote", decision.approve, OWNER, "own event"),
    Route("decide", "POST", RUN + "/decide", decision.decline, OWNER, "own event"),
    Route("decide", "GET", RUN + "/decide", decision.form, OWNER, Shows(Read, Page.DECISION_FORM)),
    Route("receipt", "GET", RUN + "/receipt", decision.receipt, OWNER, Shows(Read, Page.APPROVAL_RECEIPT)),
    Route("settings", "GET", SUITE + "/settings", policy_form.form, OWNER_WITH_ACCOUNT, "nothing"),
    Route("settings", "POST", SUITE + "/settings", policy_form.submit, OWNER_WITH_ACCOUNT, "own event"),
    # Names and tokens.
    Route("reference", "GET", SUITE + "/reference", reference.page, ANY_ROLE, Shows(Read, Page.BASELINE)),
    Route(
        "reference_file",
        "GET",
        SUITE + "/reference/baseline.json",
        reference.download,
        ANY_ROLE,
        Shows(Downloaded, Page.BASELINE_FILE),
    ),
    Route("resolve", "GET", SUITE + "/resolve", resolve.form, SEES_NAMES, "nothing"),
    Route(
        "resolve",
        "POST",
        SUITE + "/resolve",
        resolve.submit,
        SEES_NAMES,
        "own event",
        takes_file=TEXT_TO_RESOLVE,
    ),
    Route(
        "erase",
        "GET",
        SUITE + "/erase",
        erase_person.form,
        OWNER_WITH_ACCOUNT,
        Shows(Read, Page.ERASURE_FORM),
    ),
    Route("erase", "POST", SUITE + "/erase", erase_person.submit, OWNER_WITH_ACCOUNT, "own event"),
    # The tenant.
    Route("activity", "GET", TENANT + "/activity", activity.page, READS_ACTIVITY, "nothing"),
    Route("activity_csv", "GET", TENANT + "/activity.csv", activity.as_csv, READS_ACTIVITY, "own event"),
    Route("activity_json", "GET", TENANT + "/activity.json", activity.as_json, READS_ACTIVITY, "own event"),
    Route("audit_file", "GET", TENANT + "/audit.zip", activity.audit_file, READS_ACTIVITY, "own event"),
    Route("erasures", "GET", TENANT + "/erasures", erase_person.receipts, READS_RECEIPTS, "nothing"),
    Route("receipts_file", "GET", TENANT + "/erasures.json", erase_person.export, READS_RECEIPTS, "nothing"),
    Route("erasure", "GET", TENANT + "/erasures/{receipt}", erase_person.receipt, READS_RECEIPTS, "nothing"),
    Route("people", "GET", TENANT + "/people", people.page, MANAGES_PEOPLE, "nothing"),
    Route("people", "POST", TENANT + "/people", people.submit, MANAGES_PEOPLE, "own event"),
    Route(
        "subscription", "GET", TENANT + "/notifications", subscription_form.form, OWN_SUBSCRIPTION, "nothing"
    ),
    Route(
        "subscription",
        "POST",
        TENANT + "/notifications",
        subscription_form.submit,
        OWN_SUBSCRIPTION,
        "nothing",
    ),
    # The API.
    Route(
        "api_baseline",
        "GET",
        API + SUITE + "/baseline",
        api.baseline,
        TOKEN_READS,
        Shows(Projected, Page.BASELINE_BY_API),
    ),
    Route("api_runs", "GET", API + SUITE + "/runs", api.runs, TOKEN_READS, "nothing"),
    Route("api_run", "GET", API + RUN, api.run, TOKEN_READS, Shows(Projected, Page.REPORT)),
    Route("api_gate", "GET", API + RUN + "/gate", api.gate, TOKEN_READS, Shows(Projected, Page.GATE)),
    Route("api_facts", "GET", API + RUN + "/facts", api.facts, TOKEN_READS, "nothing"),
    Route("api_policy", "GET", API + SUITE + "/policy", api.policy, TOKEN_READS, "nothing"),
    Route("api_suites", "GET", API + "/suites", api.suites, TOKENS_SUITES, "nothing"),
    Route("api_requests", "GET", API + SUITE + "/requests", api.requests, TOKEN_READS, "nothing"),
    Route("api_ask", "POST", API + SUITE + "/requests", api.ask, TOKEN_REQUESTS, Shows(Projected, Page.GATE)),
    Route("api_request", "GET", API + REQUEST, api.request, TOKEN_READS, Shows(Projected, Page.GATE)),
    Route("api_threads", "GET", API + SUITE + "/threads", api.threads, TOKEN_READS, "nothing"),
    Route("api_write", "POST", API + SUITE + "/threads", api.write, TOKEN_REQUESTS, "own event"),
    Route("api_stand_ins", "GET", API + SUITE + "/stand-ins", api.stand_ins, TOKEN_READS, "nothing"),
    Route("api_check_names", "GET", API + SUITE + "/check-names", api.check_names, TOKEN_READS, "nothing"),
]
