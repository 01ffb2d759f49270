"""Prints what users can write against, one fact a line, of the rewind-bench on PATH and this tree.

A release may add lines, and never drop one.
"""

import json
import re
import subprocess
from pathlib import Path

import yaml

REPO = Path(__file__).resolve().parents[2]


def ask(*words):
    return subprocess.run(["rewind-bench", *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def setting(subject, default=None, choices=()):
    yield subject
    if default is not None:
        yield f"{subject} default {default}"
    for choice in choices:
        yield f"{subject} choice {choice}"


def commands():
    for name in re.findall(r"^  ([a-z -]+?) +[A-Z]", ask("--help"), re.M):
        text = ask(*name.split(), "--help")
        operands = text.splitlines()[0].split("[flags]")[1].split()
        yield f"command {name}, operands {len(operands)}"
        for letter, flag, value, meaning in re.findall(r"^  (?:(-\w), )?(--\S+)( \S+)?\n +(.*)", text, re.M):
            subject = f"flag {name} {flag}{' VALUE' if value else ''}"
            default = re.search(r" Default: (\S+)\.", meaning)
            choices = re.search(r" One of: (.*?)\.( |$)", meaning)
            yield from setting(subject, default and default[1], choices[1].split(", ") if choices else ())
            if letter:
                yield f"{subject} letter {letter}"
            if not meaning.endswith(" Required."):
                yield f"{subject} optional"


def keys(schema, path=""):
    for key, inner in schema.get("properties", {}).items():
        subject = f"key {path}{key}"
        choices = [choice for each in inner.get("anyOf", []) for choice in each.get("enum", [])]
        yield from setting(subject, inner.get("default"), choices)
        yield from keys(inner, f"{path}{key}.")
        for member in ("items", "additionalProperties"):
            if isinstance(inner.get(member), dict):
                yield from keys(inner[member], f"{path}{key}.*.")


def clients():
    for file in sorted((REPO / "config/clients").glob("*.yaml")):
        yield f"client {file.stem}"
    table = ask("config", "reference").split("## Client definition")[1].split("\n## ")[0]
    for key, kind, default in re.findall(r"^\| `(\S+)` \| (.*?) \| (?:`(.*?)`)?", table, re.M):
        yield from setting(f"client-key {key}", default or None, re.findall("`(.*?)`", kind))


def strategies():
    for plugin in json.loads(ask("plugins", "list", "--json"))["plugins"]:
        yield f"strategy {plugin['name']}"
        for option in plugin["options"]:
            subject = f"option {plugin['name']} {option['key']} ({option['type']})"
            yield from setting(subject, option.get("default"), option.get("choices", ()))


def action():
    definition = yaml.safe_load((REPO / "action.yml").read_text())
    for name, spec in definition["inputs"].items():
        yield from setting(f"action-input {name}", spec.get("default"))
    for name in definition["outputs"]:
        yield f"action-output {name}"


def undo_kinds():
    """From the source, since most of them would change the host if they were tried."""
    sources = [file.read_text() for file in sorted((REPO / "core").rglob("*.[ch]"))]
    names = dict(re.findall(r'#define (\w*UNDO_\w+) ("[\w-]+")', "".join(sources)))
    for table in re.findall(r"struct rw_undo_kind[ \w]*\[\](.*?)\{0\}", "".join(sources), re.S):
        for name, count in re.findall(r"\{([\w\"-]+), (\d+),", table):
            yield f"undo {json.loads(names.get(name, name))}, arguments {count}"


config_schema = json.loads(ask("config", "schema"))
for facts in (commands(), keys(config_schema), clients(), strategies(), action(), undo_kinds()):
    lines = list(facts)
    assert lines, f"{facts.__name__} found nothing"
    print(*lines, sep="\n")
