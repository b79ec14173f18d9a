"""The names, arguments, flags and routes that programs can be written against."""

import inspect
from importlib import import_module
from operator import attrgetter

import typer

import editval
from editval.cli import app

FUNCTIONS = {
    "editval": ("edit", "load_benchmark", "report", "score"),
    "editval.api.benchmark": ("fetch", "inspect"),
    "editval.api.cache": ("cache",),
    "editval.api.compare": ("compare",),
    "editval.api.demo": ("demo",),
    "editval.api.prompts": ("prompt_rows",),
    "editval.api.score": ("check",),
    "editval.api.study": ("create", "serve", "export", "import_results", "results"),
    "editval.api.submit": ("submit",),
    "editval.api.validate": ("validate",),
}
FUNCTIONS_2 = FUNCTIONS | {
    "editval": (*FUNCTIONS["editval"], "compare", "figure", "validate", "Scorer", "Scorer.__call__", "Scorer.batch"),
    "editval.api.study": (*FUNCTIONS["editval.api.study"], "create_from_run", "overrule"),
}


def describe_surface(study, functions=FUNCTIONS_2):
    return {
        "names": sorted(editval.__all__),
        "functions": {
            f"{module}.{name}": _arguments(attrgetter(name)(import_module(module)))
            for module, names in functions.items()
            for name in names
        },
        "flags": dict(_flags(typer.main.get_command(app), "editval")),
        "routes": _routes(study),
    }


def attributes(**objects):
    """The public attributes of what the functions return."""
    return {name: sorted(word for word in dir(value) if word[0] != "_") for name, value in objects.items()}


def _arguments(function):
    return [
        {"name": p.name, "positional": p.kind != p.KEYWORD_ONLY, "required": p.default is p.empty}
        for p in inspect.signature(function).parameters.values()
    ]


def _flags(command, name):
    yield name, sorted(flag for p in command.params for flag in (*p.opts, *p.secondary_opts) if flag.startswith("-"))
    for word, below in getattr(command, "commands", {}).items():
        yield from _flags(below, f"{name} {word}")


def _routes(study):
    from editval.study.database import Database
    from editval.study.folder import read_design
    from editval.study.site.app import make_app
    from editval.study.site.pool import Pool

    with Database(study) as database:
        site = make_app(study.absolute(), Pool(read_design(study), database, None))
    return sorted(f"{method} {rule}" for rule in site.url_map.iter_rules() for method in rule.methods & {"GET", "POST"})
