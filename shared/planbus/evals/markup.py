"""A report as HTML and as JUnit XML. Both are built as trees, so text from a case or a model can only be text."""

import re
from xml.etree.ElementTree import Element, SubElement, tostring

from planbus.evals.reports import Report, tables

STYLE = """
body { font: 15px system-ui, sans-serif; margin: 2rem; color-scheme: light dark }
table { border-collapse: collapse }
th, td { border-bottom: 1px solid #8886; padding: .3rem .8rem; text-align: left; overflow-wrap: anywhere }
.fails { color: #c22 } .passes { color: #181 }
"""
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _add(parent: Element, tag: str, text: object = "", /, **attributes: object) -> Element:
    element = SubElement(parent, tag, {name: _legal(value) for name, value in attributes.items()})
    element.text = _legal(text)
    return element


def _legal(value: object) -> str:
    return _NOT_XML.sub(lambda match: ascii(match[0])[1:-1], str(value))


def as_html(report: Report) -> str:
    page = Element("html", lang="en")
    head, body = _add(page, "head"), _add(page, "body")
    _add(head, "meta", charset="utf-8")
    _add(head, "title", f"planbus eval: {report.pack}")
    _add(head, "style", STYLE)
    verdict = "fails" if report.problems else "passes"
    _add(body, "h1", f"The eval {verdict}").set("class", verdict)
    for problem in report.problems:
        _add(body, "p", problem)
    for title, columns, rows in tables(report):
        _add(body, "h2", title)
        table = _add(body, "table")
        for index, cells in enumerate([list[object](columns), *rows]):
            line = _add(table, "tr")
            for cell in cells:
                _add(line, "td" if index else "th", cell)
    return "<!doctype html>\n" + tostring(page, encoding="unicode", method="html")


def as_junit(report: Report) -> str:
    """A test for each case, and one for the verdict that the exit status gives."""
    root = Element("testsuites")
    failures = sum(not case.passed for case in report.cases) + bool(report.problems)
    suite = _add(root, "testsuite", name=report.pack, tests=len(report.cases) + 1, failures=failures, errors=0)
    for case in report.cases:
        test = _add(suite, "testcase", name=case.task_id, classname=f"{report.pack}.{case.suite}", time=case.ms / 1000)
        if not case.passed:
            _add(test, "failure", case.reason, message=f"expected {case.expected or 'an answer'}, got {case.answer}")
    verdict = _add(suite, "testcase", name="verdict", classname=report.pack, time=0)
    if report.problems:
        _add(verdict, "failure", message="; ".join(report.problems))
    return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(root, encoding="unicode")
