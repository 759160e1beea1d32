"""A child process that answers one query at a time. It can be killed at any moment.

It reads a line of JSON, and writes a line of JSON followed by that many bytes of body.
"""

import io
import json
import math
import os
import select
import signal
import sys
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyoxigraph as ox

from kgneg.errors import KgnegError, OutputError, QueryError
from kgneg.outputs import serializers
from kgneg.server.errors import RequestError
from kgneg.server.federation import refuse_service
from kgneg.store.database import Database, on_a_deep_stack
from kgneg.store.folder import Latest
from kgneg.text.formulas import inert_csv, inert_tsv

_STATUS = {QueryError: 400, OutputError: 406}
_FORMULA_GUARDS = {"csv": inert_csv, "tsv": inert_tsv}


class _LimitedBuffer(io.BytesIO):
    def __init__(self, megabytes: float) -> None:
        super().__init__()
        self._megabytes = megabytes

    def write(self, data: Any) -> int:
        if self.tell() + len(data) > self._megabytes * 1e6:
            raise RequestError(
                422, f"The result is over {self._megabytes:g} MB. Add a LIMIT, or ask for less."
            )
        return super().write(data)


def _answer(database: Database, job: dict[str, Any]) -> tuple[str, bytes]:
    """The media type and the body. Nothing is sent before the whole result is known."""
    answer = database.query(job["query"], job["default"], job["named"], refuse_service)
    body = _LimitedBuffer(job["megabytes"])
    is_graph = isinstance(answer, ox.QueryTriples)
    media = job["triples" if is_graph else "solutions"]
    if media is None:
        wanted = "text/turtle" if is_graph else "application/sparql-results+json"
        raise RequestError(406, f"No accepted format can hold this result. Accept {wanted}.")
    if isinstance(answer, ox.QueryTriples):
        syntax = ox.RdfFormat.from_media_type(media)
        assert syntax is not None
        serializers.write_triples(answer, body, syntax, database.prefixes)
        return media, body.getvalue()

    form = ox.QueryResultsFormat.from_media_type(media)
    assert form is not None
    serializers.write_solutions(answer, body, form)
    if job["for_spreadsheets"] and form.file_extension in _FORMULA_GUARDS:
        # Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
        _FORMULA_GUARDS[form.file_extension](io.BytesIO(body.getvalue()), guarded := io.BytesIO())
        return media, BOM_UTF8 * (form.file_extension == "csv") + guarded.getvalue()
    return media, body.getvalue()


def _reply(latest: Latest[Database], job: dict[str, Any]) -> tuple[int, str, bytes]:
    try:
        return 200, *_answer(latest.get(), job)
    except RequestError as error:
        status, message = error.status, str(error)
    except KgnegError as error:
        status = _STATUS.get(type(error), 503)
        message = str(error) if status != 503 else "The store cannot be read."
    except (RuntimeError, ValueError) as error:
        status, message = 400, f"The query cannot be evaluated: {error}"
    except OSError:
        status, message = 500, "The store cannot be read."
    return status, "text/plain", f"{message}\n".encode(errors="replace")


def _serve(folder: Path) -> None:
    latest = Latest(folder, Database)
    while True:
        if not select.select([sys.stdin], [], [], 1)[0]:
            with suppress(KgnegError):
                latest.get()  # releases an old snapshot, so that the next write can delete it
            continue
        if not (line := sys.stdin.buffer.readline()):
            return
        job = json.loads(line)
        signal.alarm(math.ceil(job["seconds"]) + 2)  # ends the query even if the server has died
        status, media, body = _reply(latest, job)
        signal.alarm(0)
        sys.stdout.buffer.write(f"{json.dumps([status, media, len(body)])}\n".encode())
        sys.stdout.buffer.write(body)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    os.nice(5)  # the server's pages take priority
    on_a_deep_stack(lambda: _serve(Path(sys.argv[1]))).result()
