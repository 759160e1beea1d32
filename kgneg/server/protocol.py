"""`/sparql`: the query operation of the SPARQL 1.1 Protocol."""

import asyncio
from urllib.parse import parse_qs

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from kgneg.options import Limits
from kgneg.server import media
from kgneg.server.errors import RequestError
from kgneg.server.pool import WorkerPool

_FORM, _QUERY = "application/x-www-form-urlencoded", "application/sparql-query"
_READ_ONLY = "This endpoint is read-only. Updates are refused."
_MAX_PARAMETERS = 1_000
_NO_GRAPH = ("", "urn:x-rdflib:default")  # how forms and rdflib ask for the usual dataset


async def parameters(request: Request, limits: Limits) -> dict[str, list[str]]:
    """The parameters of the URL and of the body. A direct POST's body counts as `query`."""
    try:
        found = _parse_form(request.scope["query_string"])
        if request.method == "POST":
            kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
            if kind == "application/sparql-update":
                raise RequestError(403, _READ_ONLY)
            if kind not in (_FORM, _QUERY):
                raise RequestError(415, f"Send the query as {_QUERY} or {_FORM}.")
            body = await _read_body(request, limits)
            posted = _parse_form(body) if kind == _FORM else {"query": [body.decode("utf-8-sig")]}
            for name, values in posted.items():
                found.setdefault(name, []).extend(values)
    except ValueError as error:
        raise RequestError(400, f"Cannot read the request: {error}. Send UTF-8.") from None
    if "update" in found:
        raise RequestError(403, _READ_ONLY)
    return found


async def answer(
    request: Request, given: dict[str, list[str]], pool: WorkerPool, limits: Limits
) -> Response:
    if len(given.get("query", [])) != 1:
        raise RequestError(400, "Give exactly one query parameter.")
    (query,) = given["query"]
    if len(query.encode()) > limits.max_query * 1000:
        raise _too_long(limits)

    accept, headers = request.headers.get("accept", ""), {"Vary": "Accept"}
    if (download := given.get("download", [""])[0]) in media.BY_EXTENSION:
        accept = media.BY_EXTENSION[download]
        headers["Content-Disposition"] = f'attachment; filename="results.{download}"'
    job = {
        "query": query,
        "default": [iri for iri in given.get("default-graph-uri", []) if iri not in _NO_GRAPH],
        "named": [iri for iri in given.get("named-graph-uri", []) if iri not in _NO_GRAPH],
        "solutions": media.best(accept, media.SOLUTIONS),
        "triples": media.best(accept, media.TRIPLES),
        "for_spreadsheets": bool(download),
    }
    reply = await pool.run_query(job, request.is_disconnected)
    return Response(reply.body, reply.status, headers if reply.status == 200 else {}, reply.media)


def _parse_form(encoded: bytes) -> dict[str, list[str]]:
    text = encoded.decode()
    return parse_qs(text, keep_blank_values=True, errors="strict", max_num_fields=_MAX_PARAMETERS)


async def _read_body(request: Request, limits: Limits) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(limits.timeout):
            async for chunk in request.stream():
                body += chunk
                if len(body) > 4000 * limits.max_query:  # an escape takes three bytes
                    raise _too_long(limits)
    except (TimeoutError, ClientDisconnect):
        raise RequestError(408, "The request did not arrive in time.") from None
    return bytes(body)


def _too_long(limits: Limits) -> RequestError:
    return RequestError(413, f"The query is over {limits.max_query:,} kB. Send it in parts.")
