import json

import pytest

from digline.cases.case_files import cases_of, open_records


def read(text, name):
    file = cases_of(open_records(text.encode(), name, None), name, {})
    return file.cases, " ".join(map(str, file.notes))


@pytest.mark.parametrize(
    "cell", ["['14 days', 'by post']", "[\"14 days\", 'by post',]", "['14 days'\n 'by post']"]
)
def test_a_python_list_in_a_cell(cell):
    [case], _ = read('q,must_say\nHi,"{}"'.format(cell.replace('"', '""')), "c.csv")
    assert case.must_say == ["14 days", "by post"]


def test_a_promptfoo_table():
    table = """q,__expected1,__expected2,__description
a,contains: hello,"not-icontains-any: rude,idiot",greets
b,Paris: the capital,llm-rubric: is polite,
c,"contains-any: x, y",,
d,is-json,javascript:output.length < 9,
"""
    (a, b, c, d), notes = read(table, "c.csv")
    assert (a.must_say, a.must_not_say, a.vars["q"]) == (["hello"], ["rude", "idiot"], "a")
    assert (b.expected, c.expected, c.also_accepted, d.expected) == ("Paris: the capital", "x", ["y"], None)
    assert "not checked: llm-rubric (1), is-json (1), javascript (1)." in notes


def test_promptfoo_tests_in_yaml():
    tests = """
- description: greets
  vars: {q: hello}
  options: {transform: output.trim()}
  assert:
    - {type: icontains-all, value: [HELLO, 14]}
    - {type: contains, value: "{{q}}"}
    - {type: contains-any, value: [a, b]}
    - {type: equals, value: Hello}
- vars: {q: bye}
"""
    (first, second), notes = read(tests, "c.yaml")
    assert (first.must_say, first.expected, second.vars) == (["HELLO", "14"], "Hello", {"q": "bye"})
    assert "contains (1), contains-any (1), options (1)" in notes


def test_the_goldens_of_deepeval():
    golden = {"input": "Why?", "actual_output": None, "expected_output": "So", "context": None}
    [case], notes = read(json.dumps([golden | {"expected_tools": [{"name": "find"}]}]), "c.json")
    assert (case.vars["input"], case.expected) == ("Why?", "So") and "expected_tools" in notes
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    [case], _ = read(json.dumps([{"scenario": "A greeting", "turns": turns}]), "c.json")
    assert case.turns == ["Hi"]
