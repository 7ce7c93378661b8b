"""Keeping secrets out of prompts, reports, the journal and generated files.

A job collects secrets where input enters (`collecting`, `collect`), and `hidden` takes them out of whatever
leaves it. A `Redactor` made during a job knows the job's secrets, and those of the texts that it is given.
"""

from casewright.redaction.forms import SHORTEST_SECRET
from casewright.redaction.job import collect, collect_secret, collecting, hidden
from casewright.redaction.names import is_ordinary, is_secret_name
from casewright.redaction.redactor import Redactor, is_model_key, labelled, protect_model_key

__all__ = [
    "SHORTEST_SECRET",
    "Redactor",
    "collect",
    "collect_secret",
    "collecting",
    "hidden",
    "is_model_key",
    "is_ordinary",
    "is_secret_name",
    "labelled",
    "protect_model_key",
]
