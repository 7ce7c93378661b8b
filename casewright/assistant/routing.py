"""From a request to its goal. A large model reads it; a small one only picks among what code finds likely."""

from typing import Any, cast, get_args

from casewright import events
from casewright.assistant.goal import WRITING, Goal, Job
from casewright.assistant.mentions import Mentions, absence_of, listing
from casewright.assistant.project import Project
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from casewright.reading.program_requests import Request
from casewright.reading.program_words import names_a_run
from casewright.reading.programs import read_instruction

_SCHEMA = {
    "type": "object",
    "properties": {
        "jobs": {"type": "array", "items": {"enum": list(get_args(Job))}},
        "sources": {"type": "array", "items": {"type": "string"}},
        "percent": {"type": ["number", "null"]},
        "measure": {"enum": ["coverage", "lines", "mutants"]},
        "to_verify": {"type": "string"},
        "refusal": {"type": "string"},
    },
    "required": ["jobs"],
}
_WISHES: dict[str, Job] = {
    "write new tests": "add",
    "raise coverage": "cover",
    "fix broken tests": "mend",
    "explain a failure": "explain",
    "check for flaky tests": "flaky",
}


def is_run_and_check(request: Request, *, has_functions: bool) -> bool:
    """Whether it goes straight to the vetted reader, where no model can make what a check looks for."""
    if request.set_job:
        return False
    plan = read_instruction(request.text)
    is_whole = bool(plan.checks) and not plan.unread and not any(task.is_open for task in plan.tasks)
    if request.cues and (request.is_about_tests or "cover" in request.cues):
        # Any words can be taken for a text that a file should hold, so such a reading is too weak here.
        return is_whole and not any(check.tentative for check in plan.checks)
    if is_whole:
        return True
    runs = any(task.step and task.step.operation in ("script", "command", "code") for task in plan.tasks)
    is_open = has_functions and any(task.is_open for task in plan.tasks)
    return is_open or ((runs or names_a_run(request.text)) and not request.is_about_tests)


def goal_of(request: Request, history: str, project: Project, model: Model) -> Goal | None:
    """None if it is only to run something and check it, or if nobody can read it."""
    mentions = Mentions.of(request, project)
    goal = Goal(request=request.text, sources=mentions.sources, tests=mentions.tests)
    if request.set_job:
        goal.jobs = {cast(Job, request.set_job)}
    elif model.available and not model.is_small:
        _read(goal, request, history, project, model)
    else:
        _pick(goal, request, model)
    if goal.jobs <= {"verify"} and not goal.unmet:
        return None
    _hold_to_words(goal, request, mentions, project)
    return goal


def _read(goal: Goal, request: Request, history: str, project: Project, model: Model) -> None:
    events.emit(events.Step("Asking the model what is wanted"))
    files = listing(project, request, model.prompt_room // 4)
    said = ask_json(model, render("agent_goal", files=files, history=history, request=request.text), _SCHEMA)
    goal.jobs, goal.percent, goal.measure = (
        set(said["jobs"]),
        said.get("percent"),
        said.get("measure", "coverage"),
    )
    named = Mentions.of(
        Request(" ".join(f"{it}/" if "." not in it else it for it in said.get("sources", ()))), project
    )
    goal.sources = goal.sources or named.sources
    if refusal := said.get("refusal", "").strip():
        goal.unmet.append("The request asks for something other than testing.")
        goal.refusal = refusal
    if "verify" in goal.jobs:
        words = said.get("to_verify", "").strip()
        goal.to_verify = words if words and words in request.text else request.text


def _pick(goal: Goal, request: Request, model: Model) -> None:
    """Each clause must be accounted for, since a recipe does only its own job."""
    cues = cast(list[Job], request.cues if request.is_about_tests or "cover" in request.cues else [])
    if "cover" in cues:
        is_demand = request.figures and not request.says("question")
        cues = ["cover" if is_demand or request.says("raise_cue") or "add" in cues else "look"]
    elif "flaky" in cues or "mend" in cues:  # these give the evidence of a failure too
        cues = [it for it in cues if it != "explain"]
    if len(cues) > 1:
        cues = _wished(request, cues, model) if model.available else []
    goal.jobs = set(cues)
    for clause in request.clauses if cues else ():
        if not (clause.says("aside") or _is_accounted_for(clause, goal)):
            goal.unmet.append(f'"{clause.text}" was not understood. Free wording takes a large model.')


def _wished(request: Request, jobs: list[Job], model: Model) -> list[Job]:
    wishes = [wish for wish, job in _WISHES.items() if job in jobs]
    schema: dict[str, Any] = {
        "type": "object",
        "properties": {"wants": {"enum": wishes}},
        "required": ["wants"],
    }
    prompt = render("agent_job", options="\n".join(f"- {it}" for it in wishes), request=request.text)
    try:
        return [
            _WISHES[ask_json(model, prompt, schema | {"additionalProperties": False}, max_tokens=30)["wants"]]
        ]
    except UnusableReply:
        return []


def _is_accounted_for(clause: Request, goal: Goal) -> bool:
    """A clause may say the job, or give its background. It may not ask for more."""
    done = {*goal.jobs, "explain"} | ({"add", "cover"} if goal.jobs & {"cover", "look"} else set())
    if clause.says("other_work") or set(clause.cues) - done:
        return False
    if goal.jobs & WRITING and clause.says("may_state_behaviour"):
        return False
    if goal.jobs & WRITING and clause.says("place"):
        return True
    is_background = clause.says("change_cue") or clause.says("background")
    return bool(clause.cues or is_background or ("cover" in goal.jobs and clause.figures))


def _hold_to_words(goal: Goal, request: Request, mentions: Mentions, project: Project) -> None:
    """What the words plainly say counts, whatever a model made of them."""
    if goal.jobs & WRITING and request.says("states_behaviour"):
        goal.jobs.add("describe")
    if request.figures and "cover" in request.cues and goal.jobs != {"verify"}:
        if goal.percent not in request.figures:
            goal.percent = max(request.figures)
        is_mutation, is_lines = request.says("mutation"), request.says("line_coverage")
        goal.measure = "mutants" if is_mutation else "lines" if is_lines else "coverage"
    if goal.jobs & WRITING:
        goal.to_write = [it for it in mentions.missing if it.rpartition("/")[2].lower().startswith("test")]
    goal.missing = {it: absence_of(it, project) for it in mentions.missing if it not in goal.to_write}
