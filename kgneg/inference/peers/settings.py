"""How to choose peers. The fields are the options of the same names."""

from dataclasses import dataclass

from kgneg.options import Column, DateOrder, DecimalMark, PeerMode


@dataclass(frozen=True)
class PeerSettings:
    peer_mode: PeerMode = "similar"
    peer_by: tuple[Column, ...] = ()
    neighbours: int | None = None
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
    """With `date_order`, how to read the values that order the peers."""
