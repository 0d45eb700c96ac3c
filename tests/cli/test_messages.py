"""Messages name options as data, so that the command line can spell each as a flag that exists."""

import ast
import re
from pathlib import Path

import public_surface
import pytest

import rocfront
from rocfront.messages import Message, as_flag

SOURCE = Path(rocfront.__file__).parent
# The other packages are not reached by a command that has these flags.
NOT_IN_COMMANDS = ("report", "study", "synthesis", "workflow")


@pytest.fixture(scope="module")
def flags():
    commands = public_surface.describe_commands().values()
    return {flag for command in commands for flag in command["arguments"]}


@pytest.fixture(scope="module")
def literals():
    """Return each string of the source that is no docstring, with its place."""
    found = []
    for path in SOURCE.rglob("*.py"):
        if path.relative_to(SOURCE).parts[0] in NOT_IN_COMMANDS:
            continue
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
            if is_text and node not in docstrings:
                found.append((f"{path.relative_to(SOURCE)}:{node.lineno}", node.value))
    return found


def test_every_option_of_a_message_is_a_flag(flags, literals):
    named = [
        (place, option)
        for place, text in literals
        for option in re.findall(r"\{(\w+):option\}", text)
        # A field that is also given a value takes the option's name from that.
        if not re.search(rf"\b{option}=", (SOURCE / place.partition(":")[0]).read_text("utf-8"))
    ]
    assert len(named) > 50
    assert [(place, option) for place, option in named if as_flag(option) not in flags] == []


def test_every_flag_that_is_spelt_out_exists(flags, literals):
    spelt = [
        (place, flag)
        for place, text in literals
        for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]+", text)
        if not place.startswith(str(Path("cli/run.py")))
    ]
    assert [(place, flag) for place, flag in spelt if flag not in flags] == []


def test_no_message_spells_an_option_as_python_does(flags, literals):
    misspelt = [
        (place, option)
        for place, text in literals
        for option in re.findall(r"`(\w+)`", text)
        if as_flag(option) in flags
    ]
    assert misspelt == []


def test_a_message_is_public_unless_it_may_hold_a_cell():
    assert Message("{c:name} has {n:# row}: give {drop:option}.", c="age", n=3).is_public
    assert not Message("Read {value:cell}.", value=12).is_public
    assert not Message("Read {text}.", text="abc").is_public
    assert not Message("In short: {inner}", inner=Message("{v:cells}", v=["a"])).is_public
