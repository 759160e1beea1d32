"""The endpoint's SPARQL service description, and example queries for the editor."""

import pyoxigraph as ox

from kgneg import resources
from kgneg.graph.queries import Query
from kgneg.server import media
from kgneg.site.pages import Site


def service_description(site: Site, endpoint: str) -> list[ox.Triple]:
    results = map(ox.QueryResultsFormat.from_media_type, media.SOLUTIONS)
    graphs = map(ox.RdfFormat.from_media_type, media.TRIPLES)
    formats = dict.fromkeys(f"<{form.iri}>" for form in (*results, *graphs) if form)
    base = site.catalogue.base
    names = [f"{base}facts", *(f"{base}run/{run}" for run in site.runs)]
    turtle = f"""
        @prefix sd: <http://www.w3.org/ns/sparql-service-description#> .
        <{endpoint}> a sd:Service ;
            sd:endpoint <{endpoint}> ;
            sd:supportedLanguage sd:SPARQL11Query ;
            sd:resultFormat {", ".join(formats)} ;
            sd:defaultDataset <{base}dataset> .
        <{base}dataset> a sd:Dataset ;
            sd:defaultGraph [ a sd:Graph ] ;
            sd:namedGraph {", ".join(f"[ a sd:NamedGraph ; sd:name <{name}> ]" for name in names)} .
    """
    return [quad.triple for quad in ox.parse(turtle, ox.RdfFormat.TURTLE)]


def example_queries(site: Site) -> dict[str, str]:
    """The named queries by their questions, filled in for one of the most surprising negations."""
    terms: dict[str, str] = {}
    for negation in sorted(site.surprising, key=site.catalogue.is_range)[:1]:
        written = site.catalogue.terms["term"]
        things = {name: negation[name] for name in ("entity", "property", "value")}
        terms = {name: written[thing.number] for name, thing in things.items() if thing}
        terms["negation"] = f"negation:{negation['id']}"
    found = {}
    for name, question in resources.named_queries().items():
        query = Query.named(name)
        for variable, term in terms.items():
            query = query.bind(variable, [term])
        found[question] = f"# {question}\n" + query.text[query.text.index("SELECT") :]
    return found
