"""`--config`: any command's options from a TOML file. The command line wins over it.

k = 3                   # for every command that has this option
[infer]                 # for one command; [link.train] for one in a group
peer-by = ["region"]
"""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from kgneg.errors import UsageError, unknown
from kgneg.options import listed


def option() -> click.Option:
    return click.Option(
        ["--config"],
        metavar="FILE",
        help="Take options from this TOML file.",
        is_eager=True,
        expose_value=False,
        callback=_apply,
    )


def _apply(context: click.Context, _: click.Parameter, file: str | None) -> None:
    if file is None or context.resilient_parsing:
        return
    try:
        whole = tomllib.loads(Path(file).read_text("utf-8-sig"))
        command, defaults = context.find_root().command, {}
        _check(whole, command)
        tables = [whole]
        for name in context.command_path.split()[1:]:
            inner = tables[-1].get(name)
            tables.append(inner if isinstance(inner, dict) else {})
        parameters = _parameters(context.command)
        for key, value in (item for table in tables for item in table.items()):
            if (parameter := parameters.get(_spelled(key))) and value not in tables:
                defaults[parameter.name] = _default(parameter, key, value, Path(file).parent)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise UsageError(f"In --config {file}: {cause}{'' if cause[-1] == '?' else '.'}") from error
    context.default_map = defaults


def _check(table: dict[str, Any], command: click.Command) -> None:
    """A mistyped key must not be passed over."""
    inner: dict[str, click.Command] = getattr(command, "commands", {})
    known = {name for each in _with_inner(command) for name in _parameters(each)}
    for key, value in table.items():
        if key in inner and isinstance(value, dict):
            _check(value, inner[key])
        elif _spelled(key) not in known:
            raise unknown("option", key, sorted({*known, *inner}))


def _with_inner(command: click.Command) -> Iterator[click.Command]:
    yield command
    for each in getattr(command, "commands", {}).values():
        yield from _with_inner(each)


def _parameters(command: click.Command) -> dict[str, click.Parameter]:
    """By flag, and by the name that Python uses."""
    return {
        _spelled(name): each
        for each in command.params
        for name in (each.name or "", *each.opts, *each.secondary_opts)
        if each.name not in ("config", "version")
    }


def _spelled(key: str) -> str:
    return key.lstrip("-").replace("_", "-")


def _default(parameter: click.Parameter, key: str, value: Any, folder: Path) -> Any:
    """As if it were typed, so that click checks it alike."""
    if getattr(parameter, "is_flag", False):
        if not isinstance(value, bool):
            raise ValueError(f"{key} must be true or false")
        return value != (_spelled(key) in map(_spelled, parameter.secondary_opts))
    if isinstance(value, dict):  # such as merge = { type = ["a", "b"] }
        value = [f"{name}={','.join(map(str, listed(each)))}" for name, each in value.items()]
    texts = [str(each) for each in listed(value)]
    if isinstance(parameter.type, click.Path):
        texts = [_beside(folder, text, parameter) for text in texts]
    if parameter.multiple or parameter.nargs == -1:
        return texts
    if len(texts) != 1 and parameter.name != "language":
        raise ValueError(f"{key} takes one value")
    return ",".join(texts)


def _beside(folder: Path, text: str, parameter: click.Parameter) -> str:
    """A path counts from the file's own folder. A URL, a sample and a query are no paths."""
    may_be_text = ":" in text or "QUERY" in (parameter.metavar or "")
    if text == "-" or (may_be_text and not os.path.exists(folder / text)):  # noqa: PTH110
        return text
    return str(folder / text)
