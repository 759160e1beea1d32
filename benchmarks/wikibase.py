"""Filtering a generated JSON dump beside a `json.loads` loop, and one entity from Virtuoso."""

import argparse
import gzip
import json
import random
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from measure import KGNEG, add_data_option, dataset, heading, in_turns, report

import kgneg

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import virtuoso

WHERE = "P31 = Q5 and P106 = Q169470"
LOOP = """
import gzip, json, sys
def has(entity, property_, value):
    snaks = (each["mainsnak"] for each in entity["claims"].get(property_, ()))
    return any(snak["datavalue"]["value"]["id"] == value for snak in snaks)
kept = []
for line in (gzip.open if sys.argv[1].endswith(".gz") else open)(sys.argv[1], "rb"):
    if len(line) > 2:
        entity = json.loads(line.rstrip(b",\\n"))
        if has(entity, "P31", "Q5") and has(entity, "P106", "Q169470"):
            kept.append(entity["id"])
"""


def snak(property_: str, value: str) -> dict:
    data = {"value": value, "type": "string"}
    if value[0] == "Q":
        target = {"entity-type": "item", "numeric-id": int(value[1:]), "id": value}
        data = {"value": target, "type": "wikibase-entityid"}
    kind = "wikibase-item" if value[0] == "Q" else "external-id"
    return {"snaktype": "value", "property": property_, "datavalue": data, "datatype": kind}


def item(number: int, chance: random.Random, is_rich: bool) -> dict:
    """A rich item has labels in many languages, references and sitelinks, as Wikidata's do."""

    def popular() -> str:
        return f"Q{int(chance.paretovariate(0.4)) % 50_000 + 10}"

    said = [("P31", "Q5" if chance.random() < 0.3 else popular())]
    said.append(("P106", "Q169470" if chance.random() < 0.02 else popular()))
    said += [(f"P{chance.randrange(500, 540)}", popular()) for _ in range(chance.randrange(3, 12))]
    said += [(f"P{1000 + n}", str(chance.getrandbits(40))) for n in range(chance.randrange(8))]
    said += [("P279", f"Q{number // 2 + 5}")] * (chance.random() < 0.3)
    claims: dict[str, list] = {}
    for property_, value in said:
        own = f"Q{number}${chance.getrandbits(128):x}"
        statement = {
            "mainsnak": snak(property_, value),
            "type": "statement",
            "id": own,
            "rank": "normal",
        }
        if is_rich and chance.random() < 0.7:
            source = {
                "hash": f"{chance.getrandbits(160):x}",
                "snaks": {"P248": [snak("P248", popular())]},
            }
            statement["references"] = [source | {"snaks-order": ["P248"]}]
        claims.setdefault(property_, []).append(statement)

    codes = ["en", *(f"x{chr(97 + n)}" for n in range(chance.randrange(25) * is_rich))]
    texts = {code: {"language": code, "value": f"Item {number} in {code}"} for code in codes}
    links = {
        f"{c}wiki": {"site": f"{c}wiki", "title": f"Item {number}", "badges": []}
        for c in codes[1:5]
    }
    return {
        "type": "item",
        "id": f"Q{number}",
        "labels": texts,
        "descriptions": texts,
        "claims": claims,
        "sitelinks": links,
    }


def generate(path: Path, megabytes: int, is_rich: bool) -> None:
    chance, number = random.Random(7), 10
    with path.open("w") as file:
        while file.tell() < megabytes * 1e6:
            file.write(",\n" if file.tell() else "[\n")
            file.write(
                json.dumps(item(number := number + 1, chance, is_rich), separators=(",", ":"))
            )
        file.write("\n]\n")


def dumps(megabytes: int, scratch: Path) -> None:
    dump, zipped = scratch / "dump.json", scratch / "dump.json.gz"

    def compare(title: str, path: Path) -> None:
        heading(f"{megabytes:,} MB of {title}")
        infer = (KGNEG, "infer", path, "--where", WHERE, "--peer-by", -1, "-o", scratch / "out.tsv")
        commands = {
            "A `json.loads` loop": (sys.executable, "-c", LOOP, path),
            "`kgneg infer --where`": infer,
        }
        report(in_turns(commands, rounds=3))

    generate(dump, megabytes, is_rich=True)
    compare("rich items", dump)
    with dump.open("rb") as plain, gzip.open(zipped, "wb", 3) as packed:
        shutil.copyfileobj(plain, packed)
    compare("rich items, gzipped", zipped)
    with dump.open("r+") as file:
        file.seek(file.seek(0, 2) - len("\n]\n"))
        symmetry = {"mainsnak": snak("P2302", "Q21510862"), "rank": "normal"}
        file.write(f",\n{json.dumps({'id': 'P500', 'claims': {'P2302': [symmetry]}})}\n]\n")
    compare("rich items, with a symmetric property", dump)
    generate(dump, megabytes, is_rich=False)
    compare("bare items", dump)


def endpoint(codex: Path, scratch: Path) -> None:
    print("\n| Hawking from Virtuoso | Requests | In Python | As a command |\n|---|--:|--:|--:|")
    with virtuoso.running(scratch) as holding:
        for title, peer_by, row_limit in [
            ("`--peer-by P106` (1,050 peers)", "P106", 1_000_000),
            ("The same, with a limit of 10,000 rows", "P106", 10_000),
            ("The same, with a limit of 1,000 rows", "P106", 1_000),
            ("`--peer-by P106=Q169470` (physicists)", "P106=Q169470", 10_000),
            ("Similar peers, which needs the whole KB", None, 1_000_000),
        ]:
            url, _ = holding(virtuoso.codex(codex), row_limit)
            seconds = []
            for _ in range(3):
                started = time.perf_counter()
                notes = kgneg.infer(url, entities="Q17714", peer_by=peer_by).notes
                seconds.append(time.perf_counter() - started)
            requests = re.search(r"in (\d+) requests", " ".join(notes))[1]
            flags = ("--peer-by", peer_by) if peer_by else ()
            command = (KGNEG, "infer", url, "--entity", "Q17714", *flags, "-o", "-")
            cost = in_turns({title: command}, rounds=3)[title]
            print(
                f"| {title} | {requests} | {median(seconds):.2f} s | {cost.seconds:.2f} s |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1_000)
    add_data_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.megabytes:
            dumps(options.megabytes, Path(scratch))
        if shutil.which("virtuoso-t") and (codex := dataset("codex-s", options.data)):
            endpoint(codex, Path(scratch))


if __name__ == "__main__":
    main()
