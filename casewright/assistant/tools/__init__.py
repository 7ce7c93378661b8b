"""The agent's tools, for any LangChain agent."""

from casewright.assistant.consent import Consent
from casewright.assistant.tools.editing import EditTestFile, TrySourceFix
from casewright.assistant.tools.generating import GenerateTests, InspectSource
from casewright.assistant.tools.looking import SearchProject, ShowChanges
from casewright.assistant.tools.running import CheckFlakiness, MeasureCoverage, RunTests, TryCode
from casewright.assistant.work import Work
from casewright.models.model import Model
from casewright.tools.files import WorkspaceTool
from casewright.tools.reading import ListFiles, ReadFile
from casewright.tools.workspace import Workspace


def guarded_tools(workspace: Workspace, model: Model, consent: Consent) -> list[WorkspaceTool]:
    """With these, a model can change nothing but test files, and those only as the guard allows."""
    work = Work()
    plain = (ListFiles, SearchProject, ShowChanges, InspectSource, TryCode)
    recorded = (RunTests, CheckFlakiness, MeasureCoverage, TrySourceFix)
    return [
        ReadFile(workspace=workspace, most_characters=24_000),
        *(kind(workspace=workspace) for kind in plain),
        *(kind(workspace=workspace, shared=work) for kind in recorded),
        GenerateTests(workspace=workspace, shared=work, model=model),
        EditTestFile(workspace=workspace, shared=work, consent=consent),
    ]
