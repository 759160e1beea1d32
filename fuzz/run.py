"""Fuzzes one reader with Atheris. An input must end in a result, or in one of kgneg's errors.

Each other ending is saved once, as fault-*.bin in the folder that is printed.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["kgneg.sources", "kgneg.text", "kgneg.comet"]):
    from targets import EXAMPLES

    import kgneg.api.negations
    import kgneg.sources.wikibase.json_dump

TOKENS = [
    *'"\',;|\t\n\r\\<>_:@#{}[]()=-+.%\0\ufeff\u2028\u202e²٣ǅİß', '""', "\\u0000", "\\ud800", "NA",
    "1e999", "0000-00-00", "31/02/99", "9" * 40, "_:a", "<<", ">>", "@en", "^^", "sep=;\n",
]  # fmt: skip
ODD_VALUES = [
    None,
    True,
    0,
    -1,
    1e300,
    10**30,
    "",
    " ",
    "a b>",
    "Q0",
    "\ud800",
    [],
    {},
    [[]],
    [None],
]


def mutated(data: bytes, most: int, seed: int) -> bytes:
    """Changes bytes, tokens, lines or a JSON value, so that many inputs pass the first checks."""
    rng, lines = random.Random(seed), data.splitlines(keepends=True) or [b""]
    at, way = rng.randrange(len(lines)), rng.randrange(5)
    if way == 0:
        place = rng.randint(0, len(data))
        return data[:place] + rng.choice(TOKENS).encode() + data[place + rng.randrange(3) :]
    if way == 1:
        lines[at] = rng.choice([b"", *lines])
        return b"".join(lines)
    if way < 4:
        with suppress(ValueError, RecursionError):
            text, end = lines[at].decode(), json.JSONDecoder().raw_decode(lines[at].decode())
            lines[at] = (json.dumps(changed(end[0], rng)) + text[end[1] :]).encode()
            return b"".join(lines)
    return atheris.Mutate(data, most)


def changed(value: object, rng: random.Random) -> object:
    if not value or not isinstance(value, dict | list) or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = changed(value[key], rng)
    return value


def main() -> None:
    readers = {reader.__name__: reader for reader in EXAMPLES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=readers)
    parser.add_argument("--minutes", type=float, default=10)
    given, faults = parser.parse_args(), set()
    reader = readers[given.reader]
    os.chdir(tempfile.mkdtemp(prefix=f"kgneg-fuzz-{given.reader}-"))
    print(Path.cwd(), flush=True)
    Path("corpus").mkdir()
    Path("corpus/example").write_bytes(example := EXAMPLES[reader]().encode())
    reader(example)

    def attempt(data: bytes) -> None:
        try:
            reader(data)
        except kgneg.KgnegError:
            pass
        except BaseException as error:  # a panic in Polars is no Exception
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if "/kgneg/" in frame.filename] or frames
            if (place := (own[-1].filename, own[-1].lineno, type(error))) not in faults:
                faults.add(place)
                Path(f"fault-{len(faults)}.bin").write_bytes(data)
                print(f"FAULT {len(faults)} {place}: {str(error)[:200]!r}", flush=True)

    caps = [f"-max_total_time={given.minutes * 60:.0f}", "-timeout=30", "-rss_limit_mb=2048"]
    flags = [*caps, "-max_len=30000", "-len_control=0", "-verbosity=0", "-print_final_stats=1"]
    atheris.Setup(
        [sys.argv[0], "corpus", *flags], attempt, custom_mutator=lambda *a: mutated(*a)[: a[1]]
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()
