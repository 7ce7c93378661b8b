"""The report as JUnit XML, in the dialect that pytest writes and CI servers read."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from casewright.results import CaseReading, Report, TestResult, function_of

_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_TAGS = {
    "failed": "failure",
    "error": "error",
    "skipped": "skipped",
    "xfailed": "skipped",
    "not_run": "skipped",
}


def _properties(test: TestResult, case: CaseReading | None) -> list[tuple[str, str]]:
    """Under the names that the generated file gives them in pytest's own JUnit file."""
    if not case:
        return []
    labels = {
        "case": case.id,
        "module": case.module,
        "priority": case.priority,
        "requirement": case.requirement,
    }
    labels["blocked"] = "true" if test.blocked else ""
    return [*(it for it in labels.items() if it[1]), *(("assumed", it) for it in test.assumed)]


def to_junit(report: Report) -> str:
    """Rules and findings count as tests, so that a CI server is red whenever the exit code is."""
    suite = Element("testsuite", name="casewright")

    def add(group: str, name: str, tag: str | None, message: str, seconds: float = 0) -> Element:
        case = SubElement(suite, "testcase", classname=group, name=name, time=f"{seconds:.3f}")
        if tag:
            SubElement(case, tag, message=message.partition("\n")[0][:300]).text = message
        return case

    readings = {function_of(case.test): case for case in report.cases if case.test}
    for test in report.tests:
        path, bracket, parameters = test.id.partition("[")
        *owners, name = path.split("::")
        group = ".".join(owners or [name]).replace(".py", "").replace("/", ".")
        case = add(group, name + bracket + parameters, _TAGS.get(test.outcome), test.message, test.seconds)
        if labels := _properties(test, readings.get(function_of(test.id))):
            case.insert(0, properties := Element("properties"))
            for name, value in labels:
                SubElement(properties, "property", name=name, value=value)
        if files := [it for it in (test.screenshot, test.trace) if it]:  # as Jenkins and GitLab look for them
            SubElement(case, "system-out").text = "\n".join(f"[[ATTACHMENT|{it}]]" for it in files)
    for rule in report.rules:
        add("rules", rule.rule, None if rule.holds else "failure", rule.evidence)
    for it in report.findings:
        add("findings", it.where, "failure", f"expected {it.expected}, got {it.actual}\n{it.evidence}")
    if report.exit_code > 1 and (report.message or suite.find("*/error") is None):
        add("casewright", "run", "error", report.message or report.outcome)
    elif report.exit_code == 1 and suite.find("*/failure") is None:
        add("casewright", "run", "failure", report.message or report.outcome)
    suite.set("tests", str(len(suite)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"*/{tag}"))))
    suite.set("time", f"{sum(test.seconds for test in report.tests):.3f}")
    (root := Element("testsuites")).append(suite)
    indent(root)
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n' + _NOT_XML.sub("\ufffd", tostring(root, "unicode")) + "\n"
    )
