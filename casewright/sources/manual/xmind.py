"""XMind maps, laid out as root, modules, case, steps, expected results."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from casewright.errors import InputError
from casewright.sources.kinds import Case, Cases, Step
from casewright.sources.manual.assembly import extend, finish
from casewright.sources.manual.files import check_depth, damaged, load, open_zip, parse_xml
from casewright.sources.manual.labels import read_label
from casewright.sources.manual.steps import entries, join, tidy, unmarked
from casewright.sources.manual.unused_text import Leftover, Weight, excerpt, leave, named_left
from casewright.text import decode

_PREFIX = re.compile(r"(?:tc(?:-p\d)?|case|用例|测试标题|用例标题|用例名称)\s*[:：]\s*", re.IGNORECASE)


@dataclass
class Topic:
    title: str
    note: str
    priority: str
    children: list["Topic"]
    beside: list[str]  # the titles of its callouts, summaries and floating topics, and of those below them

    @property
    def marked(self) -> bool:
        return bool(self.priority or _PREFIX.match(self.title))

    @property
    def height(self) -> int:
        return max((child.height + 1 for child in self.children), default=0)

    def below(self) -> Iterator["Topic"]:
        for child in self.children:
            yield child
            yield from child.below()


def read(path: Path, columns: Mapping[str, str]) -> Cases:
    found = Cases(path.stem, [])
    for root in _roots(path):
        used: set[int] = set()
        marks = any(_is_case(topic, columns) for topic in root.below())
        if root.children and not marks:
            found.warnings.append(
                f"{path.name}: no topic under {root.title!r} has a priority marker or begins with 'tc:', "
                "so the last three levels were read as case, step and expected result."
            )
        for topic, above in _candidates(root, [], marks, columns):
            where = f"{path.name}, topic {' > '.join(filter(None, [root.title, *above, topic.title]))}"
            if marks and not _is_case(topic, columns):
                found.warnings.append(f"Skipped {where}: it has no priority marker or 'tc:' to mark a case.")
            else:
                found.cases.append(case := _case(topic, where, "/".join(above), columns))
                leave(_leftovers(topic, columns), case, path.name, found.warnings)
            used |= {id(one) for one in (topic, *topic.below())}
        for module in (root, *root.below()):
            if id(module) not in used:
                leave(_attached(module, module.note), None, path.name, found.warnings)
    return found


def _attached(topic: Topic, note: str) -> Iterator[Leftover]:
    remedy = "make it a topic under the case"
    yield Leftover(f"the note {excerpt(note)}", note, Weight.NOTE, remedy)
    yield from (Leftover(f"the topic {excerpt(title)}", title, remedy=remedy) for title in topic.beside)


def _leftovers(case: Topic, columns: Mapping[str, str]) -> Iterator[Leftover]:
    """All that `_case` does not read: asides, and what hangs on a topic beside its children."""
    yield from _attached(case, "")
    for topic in case.below():
        yield from _attached(topic, topic.note)
    for child in case.children:
        if (label := read_label(child.title, columns)) and label.role == "aside":
            yield named_left("topic", label.name, label.value, label.weight)
            weight = label.weight if label.weight is Weight.UNKNOWN else Weight.NOTE
            for below in child.below():
                yield Leftover(f"the topic {excerpt(below.title)}", below.title, weight)


def _is_case(topic: Topic, columns: Mapping[str, str]) -> bool:
    if topic.marked:
        # A priority on a module is not a case's.
        return not any(below.marked for below in topic.below())
    labels = (read_label(child.title, columns) for child in topic.children)
    return any(label and label.role == "steps" and label.number is None for label in labels)


def _candidates(
    parent: Topic, above: list[str], marks: bool, columns: Mapping[str, str]
) -> Iterator[tuple[Topic, list[str]]]:
    for topic in parent.children:
        if marks:
            descend = not _is_case(topic, columns) and any(_is_case(one, columns) for one in topic.below())
        else:
            descend = topic.height > 2
        if descend:
            yield from _candidates(topic, [*above, topic.title], marks, columns)
        else:
            yield topic, above


def _case(topic: Topic, where: str, module: str, columns: Mapping[str, str]) -> Case:
    prefix = _PREFIX.match(topic.title)
    case = Case(
        topic.title[prefix.end() if prefix else 0 :], where, [], module=module, priority=topic.priority
    )
    case.preconditions = entries(topic.note)
    cells: dict[str, str] = {}
    for child in topic.children:
        label = read_label(child.title, columns)
        under = join(*(below.title for below in child.below()))
        if label and label.role in ("preconditions", "expected", "data"):
            cells[label.role] = join(cells.get(label.role, ""), label.value, under)
        elif label and label.role == "steps" and not label.value and label.number is None:
            if any(step.children for step in child.children):
                case.steps += [_step(step, columns) for step in child.children]
            else:
                cells["steps"] = join(cells.get("steps", ""), under)
        elif not (label and label.role == "aside"):
            case.steps.append(_step(child, columns))
    extend(case, cells)
    return finish(case)


def _step(topic: Topic, columns: Mapping[str, str]) -> Step:
    def text(one: Topic) -> str:
        label = read_label(one.title, columns)
        if (
            label
            and label.role in ("steps", "expected")
            and (label.value or (one is not topic and one.children))
        ):
            return label.value
        return unmarked(one.title)

    return Step(text(topic), join(*map(text, topic.below())))


def _roots(path: Path) -> list[Topic]:
    with open_zip(path, load(path)) as archive:
        # Zen files have a content.xml too, which only says to upgrade.
        name = next((name for name in ("content.json", "content.xml") if name in archive.namelist()), None)
        if name is None:
            raise damaged(path, "it has neither content.json nor content.xml")
        text = decode(archive.read(name), path)
    if name == "content.xml":
        return [_from_xml(root, 0, path) for root in parse_xml(text, path).findall("sheet/topic")]
    try:
        return [_from_json(sheet["rootTopic"], 0, path) for sheet in json.loads(text)]
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise damaged(path, "its content.json is not a list of sheets") from None


def _topic(title: str, note: str, markers: list[str], children: list[Topic], others: list[Topic]) -> Topic:
    kept = [child for child in children if not child.title.startswith(("!", "！", "#"))]
    beside = [topic.title for other in others for topic in (other, *other.below())]
    priority = next((it.replace("priority-", "P") for it in markers if it.startswith("priority")), "")
    return Topic(tidy(title), tidy(note), priority, kept, beside)


def _from_json(node: Any, depth: int, path: Path) -> Topic:
    check_depth(depth, path)
    children = {
        kind: [_from_json(child, depth + 1, path) for child in nodes]
        for kind, nodes in (node.get("children") or {}).items()
    }
    return _topic(
        node.get("title") or "",
        (node.get("notes") or {}).get("plain", {}).get("content", ""),
        [marker.get("markerId", "") for marker in node.get("markers") or []],
        children.pop("attached", []),
        [topic for topics in children.values() for topic in topics],
    )


def _from_xml(node: Element, depth: int, path: Path) -> Topic:
    check_depth(depth, path)
    return _topic(
        node.findtext("title", ""),
        node.findtext("notes/plain", ""),
        [marker.get("marker-id", "") for marker in node.findall("marker-refs/marker-ref")],
        [
            _from_xml(child, depth + 1, path)
            for child in node.findall("children/topics[@type='attached']/topic")
        ],
        [
            _from_xml(child, depth + 1, path)
            for child in node.findall("children/topics[@type!='attached']/topic")
        ],
    )
