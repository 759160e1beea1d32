"""The command, as a shell runs it."""

import json
import os
import pty
import resource
import select
import shlex
import signal
import subprocess
import sys
import termios
from functools import partial
from pathlib import Path

import pytest
import reference
from click.testing import CliRunner

import kgneg
from kgneg.cli import cli as kgneg_command

TABLE = "name,job,land\nAnn,poet,France\nBo,poet,France\nCy,poet,Peru\n"


def test_defaults_preview_and_write_three_files(cli):
    done = cli("infer", "sample:physicists", "--peer-by", "field", "--entity", "Stephen Hawking")
    assert done.returncode == 0
    assert "1. did not receive the Nobel Prize in Physics" in done.stdout
    assert "Found 3 negations." in done.stderr and "Withheld" not in done.stderr
    stem = "negations_1_5_physicists"
    assert sorted(p.name for p in Path("output").iterdir()) == [
        f"{stem}.ranked.tsv",
        f"{stem}.tsv",
        f"{stem}.ttl",
    ]


def test_standard_input_to_standard_output(cli, tmp_path):
    done = cli(
        "infer", "-", "--peer-by", "-1", "-k", "1", "--min-confidence", 0, "-o", "-", stdin=TABLE
    )
    assert done.stdout.splitlines()[3].startswith("Cy\t1\tgrounded\tland\tFrance\t0.6667\t2\t3\t")
    assert list(tmp_path.iterdir()) == []


def test_the_same_bytes_on_every_run(cli):
    reference.frame(reference.random_facts(0, rows=700, values=40)).write_csv("t.csv")
    for name, threads in (("a", "1"), ("b", "2")):
        variables = {
            "PYTHONHASHSEED": threads,
            "OMP_NUM_THREADS": threads,
            "OPENBLAS_NUM_THREADS": threads,
            "POLARS_MAX_THREADS": threads,
        }
        cli(
            "infer",
            "t.csv",
            "--peer-by",
            "b",
            "-o",
            f"{name}.tsv",
            "-o",
            f"{name}.ttl",
            env=os.environ | variables,
        )
    assert Path("a.tsv").read_bytes() == Path("b.tsv").read_bytes()
    assert Path("a.ttl").read_bytes() == Path("b.ttl").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        ("t.csv -k 0", 2, "-k must be"),
        ("t.csv -k many", 2, "not a valid integer"),
        ("t.csv --peer-by jbo", 2, "Did you mean 'job'"),
        ("t.csv --peer-by 3", 2, "Unknown column '3'"),
        ("t.csv --peer-by name", 2, "names the entities"),
        ("t.csv --entity An", 2, "Did you mean 'Ann'"),
        ("t.csv --min-confidence 90", 2, "from 0 to 1"),
        ("t.csv --peer-mode best", 2, "Add --peer-by"),
        ("t.csv --base-iri nowhere", 2, "not an absolute IRI"),
        ("t.csv -o out.doc", 2, "Cannot tell a format"),
        ("t.csv -o t.csv/out.tsv", 1, "Cannot write"),
        ("countries.tsv", 2, "write sample:countries"),
        ("empty.csv", 1, "it is empty"),
    ],
)
def test_a_mistake_gets_one_line_and_costs_no_file(cli, file, arguments, status, complaint):
    file("t.csv", TABLE), file("empty.csv", "")
    earlier = file("out.tsv", "earlier")
    done = cli("infer", *arguments.split(), "-o", "out.tsv")
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout, earlier.read_text()) == (status, "", "earlier")
    assert complaint in line


def test_shown_queries_can_be_passed_back(cli, file):
    shown = cli("infer", file("t.csv", TABLE), "--peer-by", "job", "--show-queries").stdout
    assert "VALUES ?property { <http://localhost:8000/property/job> }" in shown
    peers, candidates = (
        file(f"{n}.rq", text.partition("\n")[2]) for n, text in enumerate(shown.split("#### ")[1:3])
    )
    assert list(kgneg.infer("t.csv", peers_query=peers, candidates_query=candidates)) == list(
        kgneg.infer("t.csv", peer_by="job")
    )


def test_score_gaps_and_evaluate(cli, file):
    asked = "Norway\tmember of\tNATO\nNorway\tmember of\tEuropean Union\n"
    header, stated, absent = cli(
        "score", "sample:countries", "--statements", "-", stdin=asked
    ).stdout.splitlines()
    assert header == "entity\tproperty\tvalue\tconfidence"
    assert float(stated.split("\t")[3]) == 0 < float(absent.split("\t")[3])
    table = file("t.csv", "name,a,b\n" + "".join(f"e{n},x,y\n" for n in range(20)) + "odd,x,\n")
    assert (
        cli("gaps", table, "-o", "-").stdout.splitlines()[1].startswith("odd\t1\tgrounded\tb\ty\t")
    )
    report = json.loads(cli("evaluate", "sample:countries", "--json").stdout)
    assert [each["method"] for each in report["methods"]] == [
        "original",
        "partial completeness",
        "kgneg",
    ]


@pytest.mark.parametrize(
    ("arguments", "unbuffered"),
    [
        ("--help", ""),
        ("list kb", "1"),
        ("query kb facts --format json", ""),
        ("export kb -o -", "1"),
    ],
)
def test_standard_output_onto_a_full_disk_is_an_error(file, arguments, unbuffered):
    kgneg.infer(file("t.csv", TABLE), store="kb")
    with file("out", "x" * 49_990).open("a") as nearly_full:
        done = subprocess.run(
            [sys.executable, "-m", "kgneg", *arguments.split()],
            stdout=nearly_full,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (50_000, 50_000)),
        )
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and line.startswith(b"Error: Cannot write to standard output")


def test_help_loads_no_heavy_library():
    program = "import sys, kgneg.cli; print({'numpy', 'polars', 'pyoxigraph'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_a_long_query_shows_a_bar_and_ctrl_c_ends_it(tmp_path):
    endless = """SELECT ?entity (COUNT(*) AS ?group)
        { ?entity ?p ?o . ?a ?b ?c . ?d ?e ?f . ?g ?h ?i } GROUP BY ?entity"""
    terminal, errors = pty.openpty()
    termios.tcsetwinsize(errors, (24, 80))
    command = [sys.executable, "-m", "kgneg", "infer", "sample:countries", "--peers-query", endless]
    as_in_a_shell = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=errors, preexec_fn=as_in_a_shell) as process:
        try:
            shown = b""
            while b"Your peers query is running" not in shown:
                assert select.select([terminal], [], [], 60)[0], "no progress bar"
                shown += os.read(terminal, 4096)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 1
        finally:
            process.kill()
    assert b"Interrupted" in os.read(terminal, 4096)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("kgneg link pr", "plain,predict"),
        ("kgneg infer --kind u", "plain,universal"),
        ("kgneg infer da", "file,da"),
        ("kgneg link train x -o m", "file,m"),
    ],
)
def test_shell_completion(cli, typed, offered):
    words = {"COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    done = cli(env=os.environ | words | {"_KGNEG_COMPLETE": "bash_complete"})
    assert done.stdout.split() == [offered]


def in_process(*arguments):
    return CliRunner().invoke(
        kgneg_command, arguments, standalone_mode=False, catch_exceptions=False
    )


def test_a_config_file_gives_what_the_flags_give_and_they_win(file):
    Path("project").mkdir()
    file("project/t.csv", TABLE)
    file(
        "project/kgneg.toml",
        'k = 9\nport = 1\nsource = "t.csv"\n[infer]\nk = 1\npeer-by = -1\nmin_confidence = 0\n'
        'keep-trivial = true\nmerge = { about = ["job", "land"] }\n[link.train]\nminutes = 1\n',
    )
    flags = shlex.split(
        "--peer-by -1 --min-confidence 0 --keep-trivial --merge about=job,land -o -"
    )
    assert (
        in_process("infer", "--config", "project/kgneg.toml", "-o", "-").stdout
        == in_process("infer", "project/t.csv", "-k", "1", *flags).stdout
    )
    grouped = in_process(
        "infer", "--config", "project/kgneg.toml", "--merge", "x=job,land", "-o", "-"
    )
    assert "Bo\t1\tgrounded\tx\tPeru" in grouped.stdout


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("min-confidense = 1", "Did you mean 'min-confidence'"),
        ("[gaps]\ntop = 1", "Unknown option 'top'"),
        ("k = ", "In --config kgneg.toml: Invalid value"),
        ("k = [1, 2]", "k takes one value"),
        ('keep-case = "no"', "true or false"),
    ],
)
def test_a_mistake_in_a_config_file_is_named(file, text, complaint):
    with pytest.raises(kgneg.UsageError, match=complaint):
        in_process("infer", "t.csv", "--config", file("kgneg.toml", text).name)


def test_a_job_gets_an_exit_code_a_summary_and_json(cli, file):
    kgneg.infer(file("t.csv", TABLE), store="kb", peer_by=-1, min_confidence=0)
    assert not in_process("check", "kb", "--exit-code").return_value
    kgneg.Store("kb").load(file("t.csv", TABLE.replace("Cy,poet,Peru", "Cy,poet,France")))
    assert cli("check", "kb", "--exit-code", "--summary", "s.json").returncode == 1
    summary = json.loads(Path("s.json").read_text())
    assert (summary["status"], summary["counts"]) == (1, {"contradicted": 1})
    assert "--retract" in summary["notes"][0]

    changes = json.loads(in_process("refresh", "kb", "--json").stdout)
    assert [row["entity"] for row in changes["withdrawn"]] == ["Ann", "Bo"]
    assert changes["added"] == changes["changed"] == []
    with pytest.raises(kgneg.UsageError, match="not an earlier summary"):
        in_process("check", "kb", "--summary", "t.csv")
