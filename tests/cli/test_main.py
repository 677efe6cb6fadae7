import os
import shutil

import click
import pytest
from junitparser import JUnitXml

from gate.cli import compare, run
from gate.cli.main import COMMANDS
from gate.cli.main import suregate as group
from gate.spec.options import COMPARE, RUN


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_help_has_an_example(name):
    command = group.get_command(click.Context(group), name)
    assert f"suregate {name}" in command.help.partition("Example")[2]


@pytest.mark.parametrize(("command", "kind"), [(compare.command, COMPARE), (run.command, RUN)])
def test_each_option_has_a_flag(command, kind):
    options = {name for name, option in kind.items() if option.flag}
    assert options <= {parameter.name for parameter in command.params}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("comapre", "No such command"),
        ("compare", "Missing argument"),
        ("compare x.json --basline a", "--baseline"),
        ("compare x.json", "no file matches 'x.json'"),
        ("compare x.json --min-success 0.8", "--min-lower-bound"),
        ("compare x.json --interval wald", "Wald"),
        ("compare x.json --noninferiority", "needs a margin"),
        ("compare x.json --noninferiority 0.1 --margin 0.2", "Keep one"),
        ("run", "suregate init"),
    ],
)
def test_bad_usage_exits_4(suregate, arguments, message):
    done = suregate(*arguments.split())
    assert (done.returncode, done.stdout) == (4, "")
    assert message in done.stderr


def test_both_spellings_of_a_margin_agree_and_the_recorded_command_reproduces_it(suregate, root):
    given = [
        "compare",
        "examples/regression/*.json",
        "--baseline",
        "production",
        "--format",
        "json",
        "--noninferiority",
    ]
    first = suregate(*given, "0.3", cwd=root)
    assert first.returncode == 0
    assert suregate(*given, "--margin", "0.3", cwd=root).stdout == first.stdout
    assert suregate(*first.json["command"], "--format", "json", cwd=root).stdout == first.stdout


def test_shell_completion(suregate):
    typed = {"_SUREGATE_COMPLETE": "bash_complete", "COMP_WORDS": "suregate compare --test b", "COMP_CWORD": "3"}
    assert suregate(env=typed).stdout.split() == ["plain,barnard", "plain,boschloo"]


def test_a_file_name_that_is_not_utf8(suregate, root, tmp_path):
    names = {"production": "production.json", "candidate": os.fsdecode(b"caf\xe9.json")}
    for arm, name in names.items():
        shutil.copy(root / "examples" / "regression" / f"{arm}.json", tmp_path / name)
    done = suregate("compare", *names.values(), "--baseline", "production", "--format", "json", "--out", "out")
    assert (done.returncode, done.stderr) == (4, "error: the name 'caf\\udce9.json' is not UTF-8 text. Rename it.\n")
    assert not (tmp_path / "out" / "verdict.json").exists()


@pytest.mark.parametrize("flag", ["--baseline", "--statistic", "--cluster"])
def test_a_repeated_flag_does_not_lose_its_first_value(suregate, root, flag):
    done = suregate("compare", "examples/regression/*.json", flag, "one", flag, "two", cwd=root)
    assert (done.returncode, done.stderr) == (
        4,
        f"error: {flag} takes one value, but got one, two. A gate file can hold several checks.\n",
    )


@pytest.mark.parametrize("command", [["compare", "x.json"], ["run"]])
def test_an_error_is_printed_in_the_format_that_a_program_reads(suregate, tmp_path, command):
    done = suregate(*command, "--format", "json", "--out", "out")
    assert (done.returncode, done.json["verdict"], done.json["exit_code"], done.json["blocks"]) == (4, "error", 4, True)
    assert done.stderr == f"error: {done.json['reason']}\n" and not (tmp_path / "out").exists()
    assert JUnitXml.fromstring(suregate(*command, "--format", "junit").stdout.encode()).errors == 1
