"""usage: docs.py links|paths|commands|configs ROOT

Holds the manual below ROOT to the tree and to the rewind-bench on PATH. Prints each fault as
PAGE: TEXT, and then how many things it checked.
"""

import functools
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

root = Path(sys.argv[2])
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.S | re.M)


def blocks(page, *languages):
    return [text for language, text in FENCE.findall(page.read_text()) if language in languages]


def prose(page):
    return FENCE.sub("", page.read_text())


def spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def bench(*words, **options):
    """The exit status, and all that it printed."""
    done = subprocess.run(["rewind-bench", *words], capture_output=True, text=True, **options)
    return done.returncode, done.stderr + done.stdout


# Each check yields, for every thing that it looks at, what is wrong with it or None.


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        leads = target.exists() and (not anchor or anchor in anchors(target))
        yield None if leads else f"the link {link} leads nowhere"


def exists_once_built(path):
    kind, _, rest = path.removeprefix("build/").partition("/")
    if rest.startswith("bin/test-"):
        folders = {str(file.parent.relative_to(root / "tests")) for file in root.glob("tests/**/test_*.c")}
        return kind == "asan" and rest in {f"bin/test-{each.removeprefix('unit/').replace('/', '-')}" for each in folders}
    if kind in ("release", "asan"):
        return Path(os.environ["REWIND_BUILD"], rest).exists()
    # Any other tree must be one that a script of ours makes.
    scripts = [file for top in ("tools", "tests") for file in root.glob(f"{top}/**/*") if file.is_file()]
    made = re.compile(rf"(build/|build_tree ){re.escape(kind)}\b".encode())
    return any(os.access(file, os.X_OK) and made.search(file.read_bytes()) for file in scripts)


def paths(page):
    folders = "|".join(re.escape(each.name) for each in root.iterdir() if each.is_dir() and each.name != "out")
    for text in spans(page) + blocks(page, "sh"):
        for path in re.findall(rf"(?<![\w./<>$~-])(?:{folders}|build)/[\w.*/<-]+", text):
            # A results directory has folders of these names too, and the last is the reader's own.
            if "<" in path or re.match(r"results/(runs|suites)|strategies/my-", path):
                continue
            path = path.rstrip("/.")
            found = exists_once_built(path) if path.startswith("build/") else any(root.glob(path))
            yield None if found else f"there is no {path}"


def command_lines(script):
    lexer = shlex.shlex(script.replace("\\\n", "").replace("\n", "\n\n"), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split = " ", True
    words = None
    for word in lexer:
        if words is not None and not word.strip("();<>|&\n"):
            yield words
            words = None
        elif words is not None:
            words.append(word)
        elif os.path.basename(word) in ("rewind-bench", "$REWIND_BENCH"):
            words = []


@functools.cache
def help_of(command):
    return bench(*command.split(), "--help")[1]


def commands(page):
    scripts = blocks(page, "sh")
    if page.suffix == ".yml":
        jobs = yaml.safe_load(page.read_text())["jobs"].values()
        scripts = [step["run"] for job in jobs for step in job["steps"] if "run" in step]
    for script in scripts:
        yield subprocess.run(["bash", "-n"], input=script, capture_output=True, text=True).stderr or None
        for words in command_lines(script):
            # The level is judged after all other words, and before the command does anything.
            _, said = bench(*words, "--log-level=only-parse")
            yield None if "only-parse" in said else f"rewind-bench {shlex.join(words)}: {said}"

    # A command in a sentence may be a fragment, so only its names are checked.
    known = re.findall(r"^  ([a-z -]+?) +[A-Z]", help_of(""), re.M)
    for span in spans(page):
        text = span.removeprefix("rewind-bench ")
        command = next((name for name in known if f"{text} ".startswith(f"{name} ")), None)
        if command:
            for flag in re.findall(r"(?<![\w-])--[\w.-]+", text):
                yield None if re.search(rf"{flag}\s", help_of(command)) else f"{command} has no {flag}"
        elif text != span and text[0].islower():
            yield None if any(name.startswith(f"{text} ") for name in known) else f"there is no {span}"


BASE_CONFIG = "runner: {instances: [{id: geth, client: geth, genesis: genesis.json}]}"
CONFIG_FOR_A_CLIENT = """runner: {container_runtime: process, client_dirs: [.],
    instances: [{id: a, client: example, rollback_strategy: none}]}"""


def validate(example, folder):
    """An example may show a whole config, a part of one, or a client's definition."""
    (folder / "example.yaml").write_text(example)
    (folder / "base.yaml").write_text(BASE_CONFIG)
    keys = yaml.safe_load(example)
    config = example
    if "args" in keys:
        config = CONFIG_FOR_A_CLIENT
    elif not {key.split(".")[0] for key in keys} & {"runner", "global"}:
        section = "runner.benchmark.tests" if "source" in keys else "runner.client.config"
        config = yaml.safe_dump({section: keys})
    (folder / "config").write_text(config)
    variables = dict.fromkeys(re.findall(r"\$\{(\w+)\}", example), "something")
    words = ["validate", "--log-level=warn", "--config=base.yaml", "--config=config"]
    status, said = bench(*words, cwd=folder, env=os.environ | variables)
    return None if status == 0 and said.startswith("valid") else said


def configs(page):
    for example in blocks(page, "yaml"):
        parsed = yaml.safe_load(example)
        if isinstance(parsed, list):  # a workflow's steps
            inputs = yaml.safe_load((root / "action.yml").read_text())["inputs"]
            for name in (name for step in parsed if "rewind" in step.get("uses", "") for name in step["with"]):
                yield None if name in inputs else f"the action has no input {name}"
        elif parsed and "workloads" not in parsed:  # The tests that follow the manual build those.
            with tempfile.TemporaryDirectory() as folder:
                yield validate(example, Path(folder))


check = {each.__name__: each for each in (links, paths, commands, configs)}[sys.argv[1]]
patterns = ("README.md", "CHANGELOG.md", "docs/**/*.md", "examples/workflows/*.yml")
pages = [page for pattern in patterns for page in sorted(root.glob(pattern))]
findings = [(page, fault) for page in pages for fault in check(page)]
faults = [f"{page.relative_to(root)}: {fault.strip()}" for page, fault in findings if fault]
print(*faults, f"{len(findings)} checked", sep="\n")
sys.exit(bool(faults) or not findings)
