"""Collects the commands of `pcm`, with their arguments and options."""

from importlib.metadata import entry_points
from typing import Literal, get_args, get_origin
from unittest import mock

from typer.core import TyperGroup, TyperOption

from tests.compatibility.surface.introspection import literal
from tests.compatibility.surface.running import run_module


def collect():
    if entry_points(group="console_scripts", name="pcm"):
        yield "pcm: is installed as a program"
    yield from _command_lines("pcm", _root_command())


def _root_command():
    """Return the tree of commands that the program itself parses its arguments with."""
    original = TyperGroup.make_context
    with mock.patch.object(TyperGroup, "make_context", autospec=True, side_effect=original) as spy:
        run_module("pcm", "--version")
    return spy.call_args_list[0].args[0]


def _command_lines(subject, command):
    if isinstance(command, TyperGroup):
        yield f"{subject}: is a group of commands"
        if command.invoke_without_command:
            yield f"{subject}: can be run with no command"
        for name, each in command.commands.items():
            yield from _command_lines(f"{subject} {name}", each)
    else:
        yield f"{subject}: is a command"
    for name in command.context_settings.get("help_option_names", ()):
        yield f"{subject}: has the option {name}"
    options = [each for each in command.params if isinstance(each, TyperOption)]
    for option in options:
        for name in (*option.opts, *option.secondary_opts):
            form = "flag" if option.is_flag else "option"
            yield f"{subject}: has the {form} {name}"
        yield from _parameter_lines(subject, option.opts[0], option)
    # The names of arguments are only ever shown, so an argument goes by its position.
    arguments = [each for each in command.params if each not in options and not each.hidden]
    for position, argument in enumerate(arguments, 1):
        yield f"{subject}: takes argument {position}"
        yield from _parameter_lines(subject, f"argument {position}", argument)


def _parameter_lines(subject, name, parameter):
    if parameter.required:
        yield f"{subject}: requires {name}"
    elif parameter.default is not None and parameter.default is not False:
        yield f"{subject}: defaults {name} to {literal(parameter.default)}"
    if parameter.multiple or parameter.nargs == -1:
        yield f"{subject}: takes {name} several times"
    if get_origin(annotation := parameter.type_descriptor.annotation) is Literal:
        yield from (f"{subject}: accepts {each!r} for {name}" for each in get_args(annotation))
