"""What a schema says about properties: which imply which, and in which direction."""

from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from kgneg.graph.namespaces import term

SAME_AS, MAY_MEAN = term("owl:sameAs"), term("neg:mayMean")
CLASS_LINKS = (term("rdfs:subClassOf"), term("owl:equivalentClass"), SAME_AS)
SUBPROPERTY, INVERSE = term("rdfs:subPropertyOf"), term("owl:inverseOf")
EQUIVALENT, SYMMETRIC = term("owl:equivalentProperty"), term("owl:SymmetricProperty")
TYPE = term("rdf:type")
REPRESENTED_BY, INCLUDES, UNDER = map(term, ("neg:representedBy", "neg:includes", "neg:under"))
LAST_STEP = term("neg:lastStep")
"""`Facts.of` turns triples with these into `twins`, `inclusions`, `broader` and `last_steps`."""


class PropertyRules:
    def __init__(self, triples: pl.DataFrame) -> None:
        self._implied_by: defaultdict[str, set[tuple[str, bool]]] = defaultdict(set)
        for symmetric in CLASS_LINKS[1:]:
            self._implied_by[symmetric].add((symmetric, True))
        is_rule = pl.col("property").is_in([SUBPROPERTY, EQUIVALENT, INVERSE])
        for one, rule, other in triples.filter(is_rule | (pl.col("value") == SYMMETRIC)).rows():
            if rule == TYPE:
                self._implied_by[one].add((one, True))
            elif other != SYMMETRIC:
                self._implied_by[other].add((one, rule == INVERSE))
                if rule != SUBPROPERTY:
                    self._implied_by[one].add((other, rule == INVERSE))

    @property
    def implied(self) -> list[str]:
        """The properties that some rule leads to."""
        return list(self._implied_by)

    def sources(self, properties: Iterable[str]) -> set[tuple[str, bool]]:
        """Each property whose facts give facts of these, and whether it gives them reversed."""
        found = {(each, False) for each in properties}
        waiting = list(found)
        for target, is_reversed in waiting:
            for source, reverses in self._implied_by.get(target, ()):
                if (step := (source, is_reversed != reverses)) not in found:
                    found.add(step)
                    waiting.append(step)
        return found
