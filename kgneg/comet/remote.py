"""A language model behind an OpenAI-compatible URL."""

import json
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from kgneg.errors import SourceError
from kgneg.sources.service import Service, TooMuchError

_INSTRUCTION = "例と同じ形式で、最後の行の続きを一つだけ、短く書いてください。"


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    text: str | None = None
    message: _Message | None = None
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]


class RemoteCompleter:
    """A URL that ends in /completions is used as it is. Any other is the base of a chat API."""

    def __init__(
        self, url: str, model: str, temperature: float, seed: int, cache: Path | None
    ) -> None:
        parts = urlsplit(url)
        path = parts.path.rstrip("/")
        path += "" if path.endswith("/completions") else "/chat/completions"
        self._is_chat = path.endswith("/chat/completions")
        self._service = Service(parts._replace(path=path).geturl(), cache)
        self._service.headers["Content-Type"] = "application/json"
        self._settings = {"model": model, "temperature": temperature, "seed": seed}
        self._limit = {"max_tokens": 64}

    def complete(self, prompts: list[str]) -> list[str]:
        return list(map(self._complete, prompts))

    def _complete(self, prompt: str) -> str:
        system = {"role": "system", "content": _INSTRUCTION}
        chat = {"messages": [system, {"role": "user", "content": prompt}]}
        content = chat if self._is_chat else {"prompt": prompt, "stop": ["\n"]}
        request = self._settings | self._limit | content
        try:
            choices = self._service.ask(
                json.dumps(request), lambda body: msgspec.json.decode(body, type=_Completion)
            ).choices
        except SourceError as error:
            if "max_tokens" not in self._limit or "max_completion_tokens" not in str(error):
                raise
            # OpenAI's reasoning models take only this name, and count their reasoning in it.
            self._limit = {"max_completion_tokens": 2_048}
            return self._complete(prompt)
        except TooMuchError as error:
            raise self._service.failure(f"{error}. Run the same command again to resume.") from None
        except msgspec.DecodeError as error:
            raise self._service.failure(
                f"its answer is not a completion ({error}). Check the URL."
            ) from None
        for choice in choices[:1]:
            text = (choice.message.content if choice.message else choice.text) or ""
            return text if choice.finish_reason == "length" else text + "\n"
        return ""
