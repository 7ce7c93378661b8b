"""The search for unit tests, and the mutants that guide it.

It runs beside the code under test, in the user's interpreter (Python 3.9 or later), since it makes thousands
of calls a second. There it is named `casewright_explorer`, so its imports are relative, and casewright is
absent. `jobs` and `suite` hold what can be asked of it.
"""
