"""Who may use each route, stated apart from the application's own table: a new rule has to be made twice."""

T = "/tenants/{tenant}"
S = T + "/suites/{suite}"
RUN = S + "/runs/{key}"
REQUEST = S + "/requests/{request}"
EDITORS = {"editor", "owner"}
NAMED = {"reader", *EDITORS}
ROLES = {*NAMED, "house"}
TOKENS = {"house's token", "owner's token", "pipeline's token"}
EVERYONE = {"stranger", "neighbour", "neighbour's token", *ROLES, *TOKENS}
WHO_MAY = [
    (EVERYONE, ["GET /healthz", "GET POST /login", "GET /login/{ticket}", "GET /sso", "GET /sso/callback"]),
    ({"neighbour", *ROLES}, ["GET /", "GET /guide", "GET POST /logout", "GET POST /password"]),
    (
        ROLES,
        [f"GET POST {S}", f"GET {S}/live", f"GET {S}/diff", f"GET {S}/cases/{{token}}", f"GET POST {RUN}"],
    ),
    (ROLES, [f"GET {RUN}/report.html", f"GET {RUN}/cases.csv", f"GET {S}/reference"]),
    (ROLES, [f"GET {S}/reference/baseline.json", f"GET {RUN}/cases.xlsx"]),
    (ROLES, [f"GET POST {S}/cases", f"GET {S}/reviews"]),
    (NAMED, [f"GET POST {S}/resolve", f"GET {S}/cases.xlsx", f"GET {S}/cases.json"]),
    (NAMED, [f"GET {S}/cases/{{token}}/edit", f"GET {S}/case-versions", f"GET {S}/case-versions/{{number}}"]),
    (EDITORS, [f"GET {T}/new-suite", f"GET {S}/blank.xlsx", f"GET POST {S}/new-case", f"GET {RUN}/review"]),
    (EDITORS, [f"GET POST {S}/set-aside", f"GET POST {S}/mend-input"]),
    (EDITORS, [f"GET POST {S}/case-upload", f"GET POST {S}/case-upload/{{ticket}}"]),
    (EDITORS, [f"POST {S}/cases/{{token}}", f"POST {S}/cases/{{token}}/edit"]),
    (EDITORS, [f"POST {S}/case-versions/{{number}}"]),
    ({"owner"}, [f"GET POST {RUN}/promote", f"GET POST {RUN}/decide", f"GET {RUN}/receipt"]),
    ({"owner"}, [f"GET POST {S}/erase", f"GET {T}/activity", f"GET POST {T}/people"]),
    ({"owner"}, [f"GET POST {S}/settings"]),
    (ROLES, [f"GET {S}/requests", f"GET {REQUEST}"]),
    (EDITORS, [f"POST {S}/requests"]),
    ({"owner"}, [f"POST {REQUEST}", f"GET {REQUEST}/log", f"GET POST {RUN}/accept"]),
    (EVERYONE, ["GET /readyz"]),
    ({"owner"}, [f"GET {T}/{each}" for each in ("activity.csv", "activity.json", "audit.zip")]),
    ({"owner"}, [f"GET {T}/erasures{each}" for each in ("", ".json", "/{receipt}")]),
    (ROLES, [f"GET {S}/threads", f"GET {RUN}/thread", f"GET POST {T}/notifications"]),
    ({"house"}, [f"GET POST {RUN}/ask"]),
    (NAMED, [f"POST {RUN}/thread"]),
    (EDITORS, [f"GET POST {RUN}/stand-in/{{token}}", f"GET POST {S}/stand-ins/{{note}}"]),
    ({"owner"}, [f"GET POST {RUN}/reply", f"GET POST {S}/drafts/{{note}}"]),
    (TOKENS, [f"GET /api/v1{S}/{each}" for each in ("threads", "stand-ins", "check-names")]),
    ({"pipeline's token"}, [f"POST /api/v1{S}/threads"]),
    ({"neighbour's token", *TOKENS}, ["GET /api/v1/suites"]),
    (TOKENS, [f"GET /api/v1{S}/requests", f"GET /api/v1{REQUEST}"]),
    ({"pipeline's token"}, [f"POST /api/v1{S}/requests"]),
    (TOKENS, [f"GET /api/v1{path}" for path in (f"{S}/policy", f"{RUN}/facts")]),
    (TOKENS, [f"GET /api/v1{path}" for path in (f"{S}/baseline", f"{S}/runs", RUN, f"{RUN}/gate")]),
]
RULES = {
    (method, line.split()[-1]): who
    for who, lines in WHO_MAY
    for line in lines
    for method in line.split()[:-1]
}
