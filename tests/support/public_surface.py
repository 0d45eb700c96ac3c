"""Describe the public surface of the installed rocfront as JSON data.

The same code records a release (tests/release/record.py) and describes the current tree, so it
imports no submodule of rocfront. `compatibility.breaking_changes` compares two descriptions.
"""

import argparse
import csv
import inspect
import io
import json
import runpy
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest import mock

import numpy as np
import pandas as pd
import yaml
from matplotlib.figure import Figure
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import rocfront

MODELS = ("ensemble", "rule", "combiner")
LABELS = ("--target", "outcome", "--positive", "fraud")
TARGETS = ("all", "report", "bundle", "publish")
# docs/study.md offers these as inputs to a workflow that uses this one as a module.
RULE_OUTPUTS = (("make_tables", "auc"), ("report", "page"))
BASES = (BaseEstimator, ClassifierMixin, ValueError)
PROTOCOLS = ("__len__", "__iter__", "__getitem__", "__call__")


def transactions(rows=160):
    """A table with an identifier, two numeric columns, a categorical column and text labels."""
    rng = np.random.default_rng(0)
    amount, noise = rng.normal(size=(2, rows)).round(3)
    shop = rng.choice(["web", "till", "phone"], rows)
    fraud = amount + 2 * (shop == "web") + rng.normal(0, 0.5, rows) > 1.2
    columns = {"id": [f"T{n:05}" for n in range(rows)], "amount": amount, "noise": noise}
    return pd.DataFrame(columns | {"shop": shop, "outcome": np.where(fraud, "fraud", "ok")})


def describe_names():
    """Each name in ``__all__``: its signature and, for a class, its members and foreign bases."""
    described = {}
    for name in rocfront.__all__:
        public = getattr(rocfront, name)
        described[name] = entry = {}
        if not (inspect.isclass(public) and issubclass(public, Exception)):
            entry["signature"] = signature(public)
        if inspect.isclass(public):
            entry["bases"] = [base.__name__ for base in BASES if issubclass(public, base)]
            entry["members"] = members(public)
    return described


def describe_objects(folder):
    """The class and the members of each kind of object that the library returns."""
    table = transactions()
    X, y = table[["amount", "noise"]], table["outcome"] == "fraud"
    objects = {}
    for model in (
        rocfront.ROCEnsembleClassifier(max_chains=10, random_state=0),
        rocfront.BooleanRuleClassifier(max_conditions=2),
        rocfront.BooleanCombiner(max_steps=2),
    ):
        name = type(model).__name__
        objects[name] = model.fit(X, y)
        objects[f"{name}.roc_"] = model.roc_
        objects[f"{name}.operating_point()"] = model.operating_point(max_fpr=0.2)
    for kind in ("linear", "tree"):
        objects[f"evolve_pool({kind})"] = rocfront.evolve_pool(X, y, kind, 4, 1, 0)
    for name, value in list(objects.items()):
        if is_ours(type(value)):
            rocfront.save(value, folder / "saved.json")
            objects[f"load({name})"] = rocfront.load(folder / "saved.json")
    objects["evolve_pool(linear).scaling"] = objects["evolve_pool(linear)"].scaling
    for display in (rocfront.ROCDisplay, rocfront.CostCurveDisplay):
        objects[display.__name__] = display.from_estimator(model, ax=Figure().subplots())
    evolved = rocfront.evolve_dataset(
        GaussianNB(), DecisionTreeClassifier(), 20, 2, 0, generations=1, repeats=1
    )
    objects["evolve_dataset()"], objects["evolve_dataset().history"] = evolved, evolved.history
    for convention in ("ho-basu", "lorena"):
        measures = rocfront.complexity_measures(X, y, convention)
        objects[f"complexity_measures({convention})"] = measures
    table.drop(columns="id").to_csv(folder / "table.csv", index=False)
    objects["read_table()"] = rocfront.read_table(folder / "table.csv", "outcome", "fraud")
    return {name: describe_value(value) for name, value in objects.items()}


def describe_value(value):
    described = {"class": type(value).__name__}
    if isinstance(value, tuple):
        return described | {"items": [describe_value(item) for item in value]}
    if isinstance(value, pd.DataFrame):
        dtypes = {name: dtype.name for name, dtype in value.dtypes.items()}
        return described | {"columns": list(value.columns), "dtypes": dtypes}
    if isinstance(value, pd.Series):
        labels = [label for label in value.index if isinstance(label, str)]
        return described | {"dtype": value.dtype.name, "index": labels}
    return described | {"members": members(value)}


def members(subject):
    """The public members of a class or an instance, with the signatures of rocfront's methods.

    A property and an attribute are described alike, since either may replace the other.
    """
    cls = subject if inspect.isclass(subject) else type(subject)
    described = {}
    for name in dir(subject):
        if name.startswith("_") and name not in PROTOCOLS:
            continue
        # Metadata routing methods and other inherited members vary with scikit-learn's version.
        owner = next((base for base in cls.__mro__ if name in vars(base)), cls)
        if not is_ours(owner) or name.endswith("_request") or not hasattr(subject, name):
            continue
        member = getattr(subject, name)
        described[name] = {"signature": signature(member)} if inspect.isroutine(member) else {}
    return described


def signature(function):
    """A list of [name, kind], with the default's repr as a third item if there is one."""
    return [
        [name, parameter.kind.name]
        + ([] if parameter.default is parameter.empty else [repr(parameter.default)])
        for name, parameter in inspect.signature(function).parameters.items()
    ]


def is_ours(cls):
    return cls.__module__.partition(".")[0] == "rocfront"


def run_command(*arguments, stdout=None):
    """Run ``python -m rocfront`` in this process, and return its exit code and stdout."""
    stdout = io.StringIO() if stdout is None else stdout
    with (
        mock.patch.object(sys, "argv", ["rocfront", *map(str, arguments)]),
        redirect_stdout(stdout),
        redirect_stderr(io.StringIO()),
    ):
        try:
            runpy.run_module("rocfront", run_name="__main__")
        except SystemExit as stop:
            return stop.code, stdout.getvalue()
    return 0, stdout.getvalue()


def output_of(*arguments):
    code, text = run_command(*arguments)
    assert code == 0, f"rocfront {arguments} exited with {code}"
    return text


def describe_commands():
    """The arguments of `rocfront` and of each command."""
    with mock.patch.object(argparse.ArgumentParser, "print_help", autospec=True) as print_help:
        output_of("--help")
    parser = print_help.call_args.args[0]
    (commands,) = (a.choices for a in parser._actions if isinstance(a, argparse._SubParsersAction))
    described = {f"rocfront {name}": describe_parser(sub) for name, sub in commands.items()}
    return {"rocfront": describe_parser(parser)} | described


def describe_parser(parser):
    arguments, required, position = {}, [], 0
    for action in parser._actions:
        names = action.option_strings
        if not names:
            position += 1
            names = [f"positional {position}: {action.metavar}"]
        for name in names:
            arguments[name] = {
                "nargs": 1 if action.nargs is None else action.nargs,
                "repeatable": isinstance(action, argparse._AppendAction),
                "default": action.default,
                "choices": action.choices and list(action.choices),
            }
        if action.required:
            required.append(names[0])
    return {"arguments": arguments, "required": required}


def describe_outputs(folder):
    """The JSON keys of `fit` and `predict`, and the columns of `predict`'s CSV."""
    described = {}
    with chdir(folder):
        transactions().to_csv("train.csv", index=False)
        transactions(8).assign(shop="kiosk", prediction="old").to_csv("new.csv", index=False)
        fit = ["fit", "train.csv", *LABELS, "--folds", 2, "-o", "model.json"]
        predict = ["predict", "model.json", "new.csv"]
        for model in MODELS:
            described[model] = outputs = {}
            for goal in (
                [],
                ["--max-fpr", "0.2", "--confidence", "0.8"],
                ["--min-tpr", "0.9", "--group", "id"],
            ):
                text = output_of(*fit, "--model", model, *goal, "--json")
                outputs[" ".join(["fit", *goal, "--json"])] = json_keys(json.loads(text))
            for options in (["--json"], ["--json", "--carry", "id"], ["--json", "-o", "out.csv"]):
                text = output_of(*predict, *options)
                outputs[" ".join(["predict", *options])] = json_keys(json.loads(text))
            for options in ([], ["--carry", "id"], ["--carry-all"]):
                header = next(csv.reader(io.StringIO(output_of(*predict, *options))))
                outputs[" ".join(["predict", *options])] = {"columns": header}
    return described


def json_keys(value, path="$"):
    """Map the path of each nested key to its type. A null has no type, so it may gain a value."""
    types = {dict: "object", list: "array", str: "string", bool: "boolean"}
    keys = {path: {} if value is None else {"type": types.get(type(value), "number")}}
    if isinstance(value, dict):
        for key, item in value.items():
            keys |= json_keys(item, f"{path}.{key}")
    elif isinstance(value, list) and not path.endswith(("cautions", "warnings", "notes")):
        # Lists of messages are left out: whether they are empty depends on the results.
        for item in value:
            keys |= json_keys(item, f"{path}[]")
    return keys


class FailingStream(io.StringIO):
    def __init__(self, error):
        super().__init__()
        self.error = error

    def write(self, text):
        raise self.error


def describe_exit_codes(folder, root):
    """The exit code of each outcome. `root` is the checkout that holds the fixture bundle."""
    fit = ["fit", "train.csv", *LABELS, "--model", "combiner", "--folds", 2, "-o", "model.json"]
    predict = ["predict", "model.json", "train.csv"]
    commands = {
        "--help": ["--help"],
        "--version": ["--version"],
        "no command": [],
        "unknown command": ["unknown"],
        "fit": fit,
        "fit: unknown flag": [*fit, "--unknown"],
        "fit: --confidence without a limit": [*fit, "--confidence", 0.9],
        "fit: unknown target": [*fit, "--target", "unknown"],
        "fit: too few rows for a guarantee": [*fit, "--max-fpr", 0.001, "--confidence", 0.95],
        "fit: unwritable output": [*fit, "-o", "absent/model.json"],
        "predict": predict,
        "predict: missing file": ["predict", "model.json", "absent.csv"],
        "predict: not a model": ["predict", "train.csv", "train.csv"],
        "predict: missing argument": ["predict", "model.json"],
        "verify": ["verify", root / "tests/fixtures/bundle-format-1.zip"],
        "verify: not a bundle": ["verify", "train.csv"],
        "run: missing config file": ["run", "--configfile", "absent.yaml"],
    }
    with chdir(folder):
        transactions().to_csv("train.csv", index=False)
        codes = {name: run_command(*arguments)[0] for name, arguments in commands.items()}
        for error in (KeyboardInterrupt, BrokenPipeError, MemoryError):
            code, _ = run_command(*predict, stdout=FailingStream(error))
            codes[f"predict: {error.__name__}"] = code
    return codes


def describe_config(root):
    """Every config key with its default, as the workflow in the checkout `root` loads them."""
    return yaml.safe_load((root / "config/config.yaml").read_text())


def describe_workflow(folder, root):
    """The targets and the rule outputs that a workflow sees when it imports ours as a module."""
    (folder / "Snakefile").write_text(
        f"module rocfront:\n"
        f"    snakefile: {str(root / 'Snakefile')!r}\n"
        f"    config: {{'name': 'mine', 'datasets': ['wdbc']}}\n\n"
        f"use rule * from rocfront as rocfront_*\n\n"
        f"for name, key in {RULE_OUTPUTS!r}:\n"
        f"    path = getattr(getattr(rules, 'rocfront_' + name).output, key)\n"
        f"    print('rules.%s.output.%s=%s' % (name, key, path))\n"
    )
    command = [sys.executable, "-m", "snakemake", "--list-target-rules"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    words = done.stdout.split()
    return {
        "targets": {target: {} for target in TARGETS if f"rocfront_{target}" in words},
        "outputs": dict(word.split("=") for word in words if word.startswith("rules.")),
    }
