"""TestRail's XML export."""

from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element

from casewright.errors import InputError
from casewright.sources.kinds import Cases
from casewright.sources.manual.assembly import extend, finish, make_case
from casewright.sources.manual.files import check_depth, load_text, parse_xml
from casewright.sources.manual.steps import tidy


def read(path: Path, columns: Mapping[str, str]) -> Cases:
    root = parse_xml(load_text(path), path)
    if root.tag not in ("suite", "sections"):
        raise InputError(
            f"{path} is not a TestRail export: its root is <{root.tag}>, not <suite>.",
            "Export the cases from TestRail as XML, or from another tool as CSV.",
        )
    found = Cases(_text(root, "name") or path.stem, [])
    for section in root.findall("sections/section" if root.tag == "suite" else "section"):
        _read_section(section, [], path, found)
    return found


def _text(element: Element, child: str) -> str:
    return tidy(element.findtext(child, ""))


def _read_section(section: Element, above: list[str], path: Path, found: Cases) -> None:
    check_depth(len(above), path)
    names = [*above, _text(section, "name")]
    module = "/".join(names)
    for number, entry in enumerate(section.findall("cases/case"), 1):
        where = f"{path.name}, section {module}, case {_text(entry, 'id') or number}"
        cells = {
            "id": _text(entry, "id"),
            "title": _text(entry, "title"),
            "module": module,
            "preconditions": _text(entry, "custom/preconds"),
            "steps": _text(entry, "custom/steps") or _text(entry, "custom/mission"),
            "expected": _text(entry, "custom/expected") or _text(entry, "custom/goals"),
        }
        case = make_case(cells, where, found.warnings)
        for step in entry.findall("custom/steps_separated/step"):
            tags = {"steps": "content", "data": "additional_info", "expected": "expected"}
            extend(case, {role: _text(step, tag) for role, tag in tags.items()})
        if cells["title"] or case.steps:
            found.cases.append(finish(case))
        else:
            found.warnings.append(f"Skipped {where}: it has neither a title nor steps.")
    for child in section.findall("sections/section"):
        _read_section(child, names, path, found)
