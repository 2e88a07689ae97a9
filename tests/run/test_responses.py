from digline.core import ToolCalledWith, ToolsCalled
from digline.run import Case, Response, default_mapper
from digline.run.responses import record, restore


def test_tools_that_were_reported_by_name_alone_can_be_judged_again():
    for names, status in ((["find", "refund"], "pass"), ([], "fail")):
        again = default_mapper(restore(record(Response("Done", metadata={"tools": names}))), Case("a"))
        assert ToolsCalled(["find", "refund"])(again).status == status
        assert ToolCalledWith("refund", {"order": 7})(again).status == ("error" if names else "fail")
