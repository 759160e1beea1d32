"""A run that cannot fit says so before it takes the memory."""

import gzip

import items
import polars as pl
import pytest

import kgneg
from kgneg.sources import sizing
from kgneg.sources.inputs import Input
from kgneg.sources.settings import SourceSettings

ROWS = 120_000
TABLE = pl.DataFrame({"n": range(ROWS)}).select(
    name=pl.format("entity {}", pl.col("n").hash(1)),
    job=pl.format("job {},job {}", pl.col("n").hash(2) % 999, pl.col("n").hash(3) % 999),
    land=pl.format("land {}", pl.col("n").hash(4)),
)


def written(name, file):
    if name.endswith("parquet"):
        TABLE.write_parquet(name)
        return name
    if ".nt" in name:
        text = "".join(f"<x:{n}> <x:p{n % 3}> <x:{n * 7919 % 10**6}> .\n" for n in range(3 * ROWS))
    else:
        text = TABLE.write_csv()
    return file(name, gzip.compress(text.encode(), 1) if name.endswith("gz") else text)


@pytest.mark.parametrize(
    ("name", "form"),
    [("a.csv", "csv"), ("a.csv.gz", "csv"), ("a.parquet", "parquet"), ("a.nt", "nt")],
)
def test_the_start_of_a_file_is_enough_to_refuse_it(name, form, file, monkeypatch):
    source = written(name, file)
    assert 0.5 < sizing.facts_in(Input.at(source), form, SourceSettings()) / (3 * ROWS) < 1
    monkeypatch.setenv("KGNEG_MEMORY_GB", "0.02")
    monkeypatch.setattr(Input, "origin", None)  # the first step that reads a whole file
    with pytest.raises(kgneg.TooLargeError, match=r"facts or more.* 0\.0 GB.*--ignore"):
        kgneg.infer(source)


def test_other_sources_are_refused_as_they_load(file, monkeypatch, cli):
    monkeypatch.setenv("KGNEG_MEMORY_GB", "0.000001")
    with pytest.raises(kgneg.TooLargeError, match="KGNEG_MEMORY_GB"):
        kgneg.infer(TABLE.head(50))
    with pytest.raises(kgneg.TooLargeError, match="KGNEG_MEMORY_GB"):
        kgneg.infer(file("kb.json", items.as_json(items.KB)), where="P31")
    piped = cli("infer", "-", "--format", "nt", stdin="<x:a> <x:b> <x:c> .\n" * 300_000)
    assert (piped.returncode, "still loading" in piped.stderr) == (1, True)
