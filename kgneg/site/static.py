"""The site as files, for any web host or none."""

import hashlib
import json
import os
import re
import shutil
import unicodedata
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import get_args
from urllib.parse import unquote

from kgneg.files import explained, scratch_folder
from kgneg.graph.iris import Folder
from kgneg.graph.namespaces import NAMESPACES
from kgneg.outputs.targets import Writer, refuse_overwriting
from kgneg.outputs.void import About
from kgneg.site import inventory
from kgneg.site.explanations import EngineOf
from kgneg.site.links import SECTIONS, own_path
from kgneg.site.pages import Site
from kgneg.site.static_pages import DUMP, PageWriter, StaticLinks
from kgneg.store.folder import State
from kgneg.store.inputs import source_files
from kgneg.store.tables import Tables
from kgneg.text.layout import counted

ASSETS = Path(__file__).with_name("assets")
_RESERVED_NAME = re.compile(r"^\.|\\|\.ttl$|^index(-[0-9]+)?\.html$", re.IGNORECASE)


def write(
    folder: Path, state: State, tables: Tables, about: About, dump: Writer, engine_of: EngineOf
) -> list[str]:
    """Replaces the files of an earlier export, and no others. Returns notes."""
    site, is_new = Site(tables, state.manifest, about, engine_of), not folder.exists()
    refuse_overwriting(folder, ())
    with explained(folder):
        sources = {
            os.path.relpath(path.resolve(), folder.resolve()) for path in source_files(state)
        }
        earlier = inventory.exported_files(folder) - sources
        inventory.refuse_conflicts(folder, ["index.html", DUMP], earlier)  # before the long part
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with scratch_folder(folder) as draft:
                with (draft / DUMP).open("wb") as file:
                    dump(file)
                places = _make_folders(draft, site)
                _write_assets(draft, site, places)
                pages = PageWriter(draft, places, state, tables, about, engine_of).write(site)
                inventory.install(draft, folder, earlier)
        finally:
            if is_new:
                with suppress(OSError):  # it is not empty
                    folder.rmdir()
    notes = [f"The site has {counted(pages, 'page')}. Host it at {site.catalogue.base}"]
    own = [place for iri, place in places.items() if iri.startswith(site.catalogue.base)]
    if moved := sum(place.startswith("resource/") for place in own):
        notes.append(f"No file can be named as {counted(moved, 'IRI')}. See those under resource/.")
    return notes


def _write_assets(draft: Path, site: Site, places: dict[str, str]) -> None:
    shutil.copytree(ASSETS, draft / "assets", ignore=shutil.ignore_patterns("editor.js"))
    (draft / ".nojekyll").touch()  # GitHub Pages would drop the names that start with _

    at_top = StaticLinks(site.catalogue.base, "", places)
    index = [
        [key, site.catalogue.thing(n).text, about, at_top.page(site.catalogue.thing(n).iri or "")]
        for n, key, about in site.search.entries["number", "key", "about"].rows()
    ]
    (draft / "assets" / "names.js").write_text(f"window.NAMES = {json.dumps(index)};\n")


def _make_folders(draft: Path, site: Site) -> dict[str, str]:
    """Returns the folder of each IRI's page.

    A web host looks for an IRI under its decoded path. The page goes under `resource/` by a hash
    if the file system refuses that name, or if another page has it on any disk that the site may
    be copied to: those of macOS and Windows ignore letter case.
    """
    places = {NAMESPACES["neg"]: "ns"}
    spellings = {name: name for name in (*SECTIONS, *get_args(Folder), "facts")}
    for iri in sorted(site.catalogue.number_of, key=len):
        places[iri] = "resource/" + hashlib.sha256(iri.encode()).hexdigest()[:24]
        path = unquote(own_path(iri, site.catalogue.base) or ".")
        steps = path.split("/")
        if not any(map(_RESERVED_NAME.search, steps)) and all(
            spellings.setdefault(unicodedata.normalize("NFD", folder.casefold()), folder) == folder
            for folder in accumulate(steps, "{}/{}".format)
        ):
            with suppress(OSError, ValueError):
                (draft / path).mkdir(parents=True)
                (draft / f"{path}.ttl").touch()
                places[iri] = path
    return places
