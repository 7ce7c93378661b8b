"""Telling a request that creates a record from one that finds or overwrites it, by sending it twice."""

from dataclasses import dataclass, field
from typing import Any

from casewright.chains.api.spec.resources import Recipe, Resource

# A refusal for any other reason is taken as that of a duplicate.
_SAYS_NOTHING = (401, 403, 408, 429, 502, 503, 504)


@dataclass
class Evidence:
    is_new: bool  # the request makes a new record each time
    records: list[dict[str, Any]] = field(default_factory=list)  # those that are known to be new
    constant: set[str] = field(default_factory=set)  # fields that do not tell one from another


def compare(resource: Resource, first: Recipe, status: int, second: Recipe | None) -> Evidence:
    """`status` and `second` are of the same request sent again, with its made-up names made up anew."""
    if second is None:
        # A server that refuses a duplicate would have refused the first request as one too.
        refused = status >= 400 and status not in _SAYS_NOTHING
        return Evidence(refused, [first.sample] if refused else [])
    same = {name for name, value in first.sample.items() if second.sample.get(name) == value}
    key = resource.key("id")
    is_one_record = key.path[0] in same if key else same == first.sample.keys()
    if not is_one_record:
        return Evidence(True, [first.sample, second.sample], same)
    # A server that tells 201 from 200 has said that it made the record.
    return Evidence(False, [first.sample] if (first.status, status) == (201, 200) else [])
