"""TestRail's XML export."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from xml.etree.ElementTree import Element

from casewright.errors import InputError
from casewright.sources.kinds import Cases
from casewright.sources.manual.assembly import extend, finish, make_case
from casewright.sources.manual.files import check_depth, load_text, parse_xml
from casewright.sources.manual.header_words import meaning
from casewright.sources.manual.steps import join, tidy
from casewright.sources.manual.unused_text import Leftover, leave, named_left, weight_of


def read(path: Path, columns: Mapping[str, str]) -> Cases:
    root = parse_xml(load_text(path), path)
    if root.tag not in ("suite", "sections"):
        raise InputError(
            f"{path} is not a TestRail export: its root is <{root.tag}>, not <suite>.",
            "Export the cases from TestRail as XML, or from another tool as CSV.",
        )
    found = Cases(_take(root, "name") or path.stem, [])
    if root.tag == "suite":
        _take(root, "id")
        leave(_leftovers(root, columns), None, path.name, found.warnings)
    for section in root.findall("sections/section" if root.tag == "suite" else "section"):
        _read_section(section, [], path, columns, found)
    return found


def _text(element: Element, child: str) -> str:
    return tidy(element.findtext(child, ""))


def _take(element: Element, *paths: str) -> str:
    """The text at the first of the paths that has any, which is then gone from the tree."""
    for child in (child for path in paths for child in element.findall(path)):
        if text := tidy(child.text or ""):
            child.text = ""
            return text
    return ""


def _leftovers(element: Element, columns: Mapping[str, str]) -> Iterator[Leftover]:
    """What is still in the fields of a case, a section or the suite."""
    for child in element:
        if child.tag not in ("sections", "cases", "custom", "steps_separated", "step"):
            text = tidy("".join(child.itertext()))
            yield named_left("field", child.tag, text, weight_of(child.tag, columns))
    for child in (*element.findall("custom"), *element.findall("steps_separated/step")):
        yield from _leftovers(child, columns)


def _read_section(
    section: Element, above: list[str], path: Path, columns: Mapping[str, str], found: Cases
) -> None:
    check_depth(len(above), path)
    names = [*above, _take(section, "name")]
    module = "/".join(names)
    leave(_leftovers(section, columns), None, path.name, found.warnings)
    for number, entry in enumerate(section.findall("cases/case"), 1):
        where = f"{path.name}, section {module}, case {_text(entry, 'id') or number}"
        cells = {
            "id": _take(entry, "id"),
            "title": _take(entry, "title"),
            "module": module,
            "preconditions": _take(entry, "custom/preconds"),
            "steps": _take(entry, "custom/steps", "custom/mission"),
            "expected": _take(entry, "custom/expected", "custom/goals"),
        }
        for custom in entry.findall("custom/*"):
            role, rank = meaning(custom.tag, columns) or ("", 1)
            if rank == 0 or role == "data":
                cells[role] = join(cells.get(role, ""), _take(custom, "."))
        case = make_case(cells, where, found.warnings)
        for step in entry.findall("custom/steps_separated/step"):
            _take(step, "index")
            tags = {"steps": "content", "data": "additional_info", "expected": "expected"}
            extend(case, {role: _take(step, tag) for role, tag in tags.items()})
        leave(_leftovers(entry, columns), case, path.name, found.warnings)
        if cells["title"] or case.steps:
            found.cases.append(finish(case))
        else:
            found.warnings.append(f"Skipped {where}: it has neither a title nor steps.")
    for child in section.findall("sections/section"):
        _read_section(child, names, path, columns, found)
