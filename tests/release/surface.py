"""What a user's program can rely on: names, signatures, flags, routes and fields.

`python -m tests.release.surface` prints it, for the `surface.json` of a new release.
"""

import argparse
import inspect
import json

import casewright
from casewright import tools
from casewright.cli.arguments import build_parser
from casewright.options import GenerateArguments, RunArguments
from casewright.service.server import create_app
from casewright.service.settings import ServiceSettings

POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    facts = {}
    for place, parameter in enumerate(parameters):
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        is_required = parameter.default is parameter.empty and not is_variadic
        facts[parameter.name] = {
            "place": place if parameter.kind in POSITIONAL else parameter.kind.name,
            "default": "required" if is_required else repr(parameter.default),
        }
    required = [name for name, fact in facts.items() if fact["default"] == "required"]
    return {"parameters": facts, "required": " ".join(required)}


def functions():
    exported = {name: getattr(casewright, name) for name in casewright.__all__}
    found = {name: value for name, value in exported.items() if inspect.isfunction(value)}
    found |= {"tools.all_tools": tools.all_tools, "OpenAPIToolkit": casewright.OpenAPIToolkit}
    return {name: signature(function) for name, function in found.items()}


def flags():
    [commands] = [it for it in build_parser()._actions if isinstance(it, argparse._SubParsersAction)]
    return {
        command: {
            flag: {
                "takes": str(action.nargs),
                "required": action.required,
                "choices": list(action.choices or ()),
            }
            for action in parser._actions
            for flag in action.option_strings or [action.dest]
        }
        for command, parser in commands.choices.items()
    }


def fields(schemas):
    return {name: list(schema.get("properties", schema.get("enum", ()))) for name, schema in schemas.items()}


def service():
    spec = create_app(ServiceSettings(token="any")).openapi()
    routes = {
        f"{method.upper()} {path}": [parameter["name"] for parameter in operation.get("parameters", ())]
        for path, operations in spec["paths"].items()
        for method, operation in operations.items()
    }
    return {"routes": routes, "fields": fields(spec["components"]["schemas"])}


def surface():
    report = casewright.Report.model_json_schema(mode="serialization")
    return {
        "names": list(casewright.__all__),
        "functions": functions(),
        "tool names": list(tools.__all__),
        "tools": {tool.name: list(tool.args) for tool in tools.all_tools()},
        "run options": list(RunArguments.__annotations__),
        "generate options": list(GenerateArguments.__annotations__),
        "settings": list(casewright.Settings.model_fields),
        "service settings": list(ServiceSettings.model_fields),
        "report": fields({"Report": report, **report["$defs"]}),
        "report members": [name for name in vars(casewright.Report) if name.startswith("to_")]
        + [name for name, value in vars(casewright.Report).items() if isinstance(value, property)],
        "flags": flags(),
        "service": service(),
    }


if __name__ == "__main__":
    print(json.dumps(surface(), indent=1))
