"""POST requests to one URL, with retries, limits and a cache. A partial answer is never used."""

import base64
import gzip
import hashlib
import os
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.exceptions import (
    DecodeError,
    HTTPError,
    InvalidHeader,
    MaxRetryError,
    ReadTimeoutError,
)
from urllib3.util import parse_url

from kgneg import progress
from kgneg.errors import SourceError, UsageError
from kgneg.files import Drafts
from kgneg.options import File
from kgneg.version import __version__

Parsed = TypeVar("Parsed")
ATTEMPTS = 5
FIRST_PAUSE, LONGEST_PAUSE, TIMEOUT = 0.25, 300, 90
"""Seconds."""
_MAX_BYTES = 1 << 30
_CACHE_SECONDS = 24 * 3600
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_SECRETS = ("KGNEG_TOKEN", "KGNEG_PASSWORD")


class TooMuchError(Exception):
    """The endpoint gave up on a query, or cut its answer. A smaller one may succeed."""

    def __init__(self, cause: str, is_too_large: bool = False) -> None:
        super().__init__(cause)
        self.is_too_large = is_too_large


class _TransientError(Exception):
    """A failure after which the same request may succeed."""

    def __init__(self, cause: str, retry_after: str = "0") -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Service:
    def __init__(self, url: str, cache: File | None) -> None:
        try:
            parts = urlsplit(url)
            _ = parts.port
        except ValueError as error:
            raise UsageError(f"The endpoint's URL is not valid: {error}.") from None
        if parts.scheme not in ("http", "https"):
            raise UsageError("The URL must start with http:// or https://.")
        if "@" in parts.netloc:
            raise UsageError(
                "Take the credentials out of the URL. Set KGNEG_USER and KGNEG_PASSWORD."
            )
        self.name = parts._replace(query="", fragment="").geturl()
        """Without the parameters, which may hold a key."""
        self.requests = 0
        self._url, self._cache = url, Path(cache) if cache else None
        contact = os.environ.get("KGNEG_CONTACT", "set KGNEG_CONTACT to give a contact")
        self.headers = {
            "User-Agent": f"kgneg/{__version__} (bot that infers negative statements; {contact})",
            "Accept-Encoding": "gzip",
            "Content-Type": "application/x-www-form-urlencoded",
        }
        if credentials := _credentials():
            if parts.scheme != "https" and parts.hostname not in _LOOPBACK:
                raise UsageError(f"{self.name} is not https, so credentials cannot be sent to it.")
            self.headers["Authorization"] = credentials
        if not all(text.isascii() and text.isprintable() for text in self.headers.values()):
            raise UsageError("KGNEG_CONTACT and KGNEG_TOKEN must be printable ASCII.")
        self._pool = _pool(parts)

    def ask(self, request: str, parse: Callable[[bytes], Parsed]) -> Parsed:
        """`parse` raises TooMuchError for an answer that is broken off."""
        key = "\n".join([self._url, self.headers.get("Authorization", ""), request])
        cached = self._cache and self._cache / f"{hashlib.sha256(key.encode()).hexdigest()}.json.gz"
        with suppress(OSError, EOFError, zlib.error):
            if cached and time.time() - cached.stat().st_mtime < _CACHE_SECONDS:
                return parse(gzip.decompress(cached.read_bytes()))
        body = self._answer(request)
        parsed = parse(body)
        if cached:
            with Drafts() as drafts, drafts.open(cached) as file:
                Path(file.name).chmod(0o600)
                file.write(gzip.compress(body, 1))
        return parsed

    def failure(self, cause: str) -> SourceError:
        """The error to raise, without any secret: a server may quote the request that it got."""
        secrets = [*map(os.environ.get, _SECRETS), urlsplit(self._url).query]
        secrets.append(self.headers.get("Authorization", "").partition(" ")[2])
        for secret in filter(None, secrets):
            cause = cause.replace(secret, "…")
        return SourceError(f"Cannot read {self.name}: {cause}")

    def _inspect(self, status: int, headers: Any) -> None:
        """For a service that says in its headers when an answer is partial."""

    def _answer(self, request: str) -> bytes:
        """The pool cannot retry by itself: whether to depends on the body, which is streamed."""
        retry = urllib3.Retry(ATTEMPTS - 1, backoff_factor=FIRST_PAUSE)
        while True:
            try:
                return self._post(request)
            except _TransientError as error:
                try:
                    retry = retry.increment()
                except MaxRetryError:
                    raise self.failure(
                        f"{error}, {ATTEMPTS} times. Check it, or try later."
                    ) from None
                pause = max(FIRST_PAUSE, retry.get_backoff_time())
                with suppress(InvalidHeader, ValueError):
                    pause = max(pause, retry.parse_retry_after(error.retry_after))
                if pause > LONGEST_PAUSE:
                    raise self.failure(
                        f"{error}, and asks for {pause:,.0f} s. Try again then."
                    ) from None
                with progress.step(f"Waiting {pause:.0f} s for the endpoint"):
                    time.sleep(pause)

    def _post(self, body: str) -> bytes:
        self.requests += 1
        try:
            with self._pool.urlopen(
                "POST", self._url, body=body.encode(), headers=self.headers,
                timeout=TIMEOUT, retries=False, redirect=False, preload_content=False,
            ) as response:  # fmt: skip
                if response.status >= 300:
                    raise self._status_error(response)
                self._inspect(response.status, response.headers)
                return _read(response)
        except ReadTimeoutError:
            raise TooMuchError(f"it gave no answer in {TIMEOUT} s") from None
        except DecodeError:
            raise TooMuchError("its answer breaks off") from None
        except HTTPError as error:
            cause: BaseException = error
            while earlier := cause.__cause__ or cause.__context__:
                cause = earlier
            raise _TransientError(f"the connection failed ({cause})") from None

    def _status_error(self, response: urllib3.BaseHTTPResponse) -> Exception:
        status, text = response.status, ""
        with suppress(HTTPError, TooMuchError):
            text = " ".join(_read(response).decode(errors="replace").split())
        said = f"it answers {status}"
        if status in (408, 413, 414, 422, 504) or (
            status >= 500
            and any(sign in text.lower() for sign in ("timeout", "timed out", "time out"))
        ):
            return TooMuchError(f"{said}, as for a query that asks too much", status in (413, 422))
        if status == 429 or status >= 500:
            return _TransientError(said, response.headers.get("Retry-After", "0"))
        if status in (401, 403):
            remedy = (
                "Set KGNEG_CONTACT to your address. If it needs credentials, set KGNEG_TOKEN, "
                "or KGNEG_USER and KGNEG_PASSWORD."
            )
        elif status < 400:
            target = response.headers.get("Location", "").partition("?")[0]
            remedy = f"It points to {target}. kgneg contacts only the URL that it is given."
        else:
            remedy = "Check the URL and any query of yours."
        reason = str(self.failure(text)).removeprefix(f"Cannot read {self.name}: ")[:200]
        return self.failure(f"{said}{f' ({reason})' if reason else ''}. {remedy}")


def _credentials() -> str | None:
    if token := os.environ.get("KGNEG_TOKEN"):
        return f"Bearer {token.strip()}"
    if user := os.environ.get("KGNEG_USER"):
        pair = f"{user}:{os.environ.get('KGNEG_PASSWORD', '')}"
        return f"Basic {base64.b64encode(pair.encode()).decode()}"
    return None


def _pool(url: SplitResult) -> urllib3.PoolManager:
    """Through the proxy that the environment names, except for loopback."""
    proxy = getproxies().get(url.scheme)
    if not proxy or url.hostname in _LOOPBACK or proxy_bypass(url.netloc):
        return urllib3.PoolManager()
    try:
        address = parse_url(proxy if "://" in proxy else f"http://{proxy}")
        headers = urllib3.make_headers(proxy_basic_auth=address.auth and unquote(address.auth))
        return urllib3.ProxyManager(address._replace(auth=None).url, proxy_headers=headers)
    except ValueError:
        raise UsageError(f"Set {url.scheme}_proxy to an http:// or https:// URL.") from None


def _read(response: urllib3.BaseHTTPResponse) -> bytes:
    body = bytearray()
    for block in response.stream(1 << 22):
        body += block
        if len(body) > _MAX_BYTES:
            raise TooMuchError("its answer is over 1 GiB", is_too_large=True)
    return bytes(body)
