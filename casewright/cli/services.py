"""The commands that keep running: serve, worker and mcp."""

from argparse import Namespace

from casewright.cli.values import model_of, options_of
from casewright.errors import InputError, needing_extra


def serve(arguments: Namespace) -> int:
    with needing_extra("service"):
        from casewright.service.launch import serve
    for_worker = _worker_flags(arguments)
    if for_worker and not arguments.local:
        raise InputError(
            f"{for_worker[0].partition('=')[0]} is for a worker.",
            "Pass it to casewright worker, or add --local.",
        )
    serve(arguments.host, arguments.port, for_worker if arguments.local else None)
    return 0


def _worker_flags(arguments: Namespace) -> list[str]:
    flags = [f"--model={arguments.model}"] if arguments.model else []
    flags += [f"--llm={name}={value}" for name, value in arguments.llm]
    if arguments.schedules:
        flags.append(f"--schedules={arguments.schedules}")
    if arguments.concurrency > 1:
        flags.append(f"--concurrency={arguments.concurrency}")
    if arguments.no_isolation:
        flags.append("--no-isolation")
    return flags


def worker(arguments: Namespace) -> int:
    with needing_extra("service"):
        from casewright.service.worker import work
    return work(
        model_of(arguments), arguments.concurrency, arguments.schedules, isolated=not arguments.no_isolation
    )


def mcp(arguments: Namespace) -> int:
    with needing_extra("mcp"):
        from casewright.service.mcp_server import serve_mcp
    serve_mcp(arguments.workspace, model_of(arguments), options_of(arguments))
    return 0
