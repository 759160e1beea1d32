"""The commonsense graph as a source, and everything about it that needs no neural model."""

import json
import subprocess
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from serving import local_server

import kgneg
from kgneg import comet
from kgneg.sources import service
from kgneg.text import japanese

SAMPLE = kgneg.sample("mornings")
ATOMIC = rdflib.Namespace("https://w3id.org/kgneg/atomic#")


def line(event, after=(), **more):
    return json.dumps({"event": event, "inference": {"event": {"after": after}}} | more) + "\n"


@pytest.mark.parametrize("name", ["graph.jsonl", "graph_mrph.jsonl"])
def test_the_published_graph_has_its_counts_and_survives_rdf(public_data, name):
    graph = comet.Commonsense.of(path := public_data / "comet-atomic-ja" / name)
    found = graph.to_dict()
    assert found["heads"] == 1_471 and graph.is_segmented == ("mrph" in name)
    assert [each["triples"] for each in found["relations"].values()] == [
        9_403,
        8_792,
        10_155,
        10_941,
    ]
    graph.write("graph.nt")
    comet.Commonsense.of("graph.nt").write("back.jsonl")
    assert Path("back.jsonl").read_bytes() == path.read_bytes()


texts = st.text('Xあ 本"\\\n\u2028<.0', min_size=1, max_size=4).filter(str.strip)
times = st.none() | st.dictionaries(
    st.sampled_from(["before", "after"]), st.none() | st.lists(texts, max_size=4)
)
inferences = st.none() | st.dictionaries(st.sampled_from(["event", "mental_state"]), times)
records = st.fixed_dictionaries(
    {"event": texts, "inference": inferences},
    optional={"generated": inferences, "id": st.integers()},
)


@given(st.lists(records, min_size=1, max_size=4), st.sampled_from(["ttl", "jsonld", "rdf"]))
def test_any_graph_survives_rdf(file, given_records, syntax):
    comet.Commonsense.of(
        file("g.jsonl", "".join(json.dumps(r) + "\n" for r in given_records))
    ).write(f"g.{syntax}")
    assert [event.record for event in comet.Commonsense.of(f"g.{syntax}").events] == given_records


def test_the_rdf_has_japanese_labels_and_edits_to_it_count():
    comet.Commonsense.of(SAMPLE).write("g.ttl")
    graph = rdflib.Graph().parse("g.ttl")
    event = graph.value(None, rdflib.RDFS.label, rdflib.Literal("Xが朝食を作る", "ja"))
    needs = set(graph.objects(event, ATOMIC.xNeed))
    assert {str(graph.value(need, rdflib.RDFS.label)) for need in needs} == {
        "Xが冷蔵庫を開ける",
        "Xが台所に立つ",
        "Xが手を洗う",
    }
    graph.remove((event, ATOMIC.xNeed, min(needs)))
    assert len(comet.Commonsense.of(graph).events[0].tails("xNeed")) == 2


def test_a_store_holds_the_graph_and_withdraws_what_a_paraphrase_contradicts(file):
    found = kgneg.infer(SAMPLE, store="kb", min_confidence=0)
    store = kgneg.Store("kb")
    assert len(list(store.query("SELECT ?tail { entity:Xが朝食を作る atomic:xEffect ?tail }"))) == 2
    assert comet.Commonsense.of("kb").events == comet.Commonsense.of(SAMPLE).events
    wrong = next(n for n in found if n.value == "Xが皿を洗う")
    store.load(file("more.jsonl", line(wrong.entity, ["Xがお皿を洗っておく"])))
    assert [(c.entity_label, c.value_label) for c in store.check()] == [(wrong.entity, wrong.value)]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ('{"event": "Xが走る", "inference": {', "is not JSON"),
        ('{"inference": {}}', "needs an event"),
        (line("Xが走る", "Xが転ぶ"), "event.after must be a list"),
        (line("Xが走る", [" "]), "blank"),
        (line("Xが走る", ["\ud800"]), "surrogates"),
        ('{"event": "a", "inference": {"events": {}}}', "may hold only event and mental_state"),
    ],
)
def test_a_bad_line_is_reported_by_number(file, bad, message):
    path = file("g.jsonl", line("Xが歩く") + "\n" + bad)
    for read in (comet.Commonsense.of, kgneg.infer):
        with pytest.raises(kgneg.SourceError, match=f"g.jsonl: line 3: .*{message}"):
            read(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(file, encoding):
    path = file("g.jsonl", SAMPLE.read_text("utf-8").replace("\n", "\r\n\r\n").encode(encoding))
    assert list(kgneg.infer(path)) == list(kgneg.infer(SAMPLE))


PARAPHRASES = [
    ("Xが夜更かしする", "Xが夜更かしをする"), ("Ｘ が 夜更かし する", "Xは夜更かしをしてしまう"),
    ("スッキリした", "すっきりする"), ("美味しい", "おいしかった"),
    ("お腹がすいた", "おなかが空いている"), ("Xが学校へ行く", "Xが学校に行く"),
    ("Xが本を購入する", "Xが本を買う"), ("Xが帰宅する", "Xが家に帰る"),
    ("Xが映画を観る", "Xが映画を見る"), ("楽しい", "とても楽しかった"),
    ("Xが風邪をひく", "Xが風邪を引く"), ("気分転換したい", "気分転換がしたい"),
    ("Xが酔っぱらう", "Xが酔う"), ("うれしい", "嬉しいな"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("own", "other"), [*PARAPHRASES, *(pair[::-1] for pair in PARAPHRASES[:3])]
)
def test_a_paraphrase_is_never_negated(file, own, other):
    peers = "".join(line(f"Xが{n}番を選ぶ", [other, "Xが転ぶ", "Xが笑う"]) for n in range(4))
    path = file("g.jsonl", line("Xが待つ", [own, "Xが笑う"]) + peers)
    assert [n.value for n in kgneg.infer(path, entities="Xが待つ", min_confidence=0)] == ["Xが転ぶ"]


def test_score_and_rdf_sources_know_paraphrases_too():
    asked = [
        ("Xが朝食を作る", "xEffect", tail) for tail in ("Xがお皿を洗ってしまう", "Xが宇宙へ飛ぶ")
    ]
    assert [score.confidence > 0 for score in kgneg.score(SAMPLE, asked)] == [False, True]
    comet.Commonsense.of(SAMPLE).write("g.ttl")
    found = kgneg.infer("g.ttl", entities="Xが卵焼きを作る", k=99, min_confidence=0)
    assert len(found) > 10 and "お腹がすいた" not in {n.value_label for n in found}


def test_negations_of_the_published_graph(public_data):
    path = public_data / "comet-atomic-ja" / "graph.jsonl"
    events = {event.text: event for event in comet.Commonsense.of(path).events}
    found = kgneg.infer(path.parent)
    assert len(found) > 7_000 and any("20%" in note for note in found.notes)
    assert not any(
        japanese.are_paraphrases(n.value, own)
        for n in found
        for own in events[n.entity].tails(n.property)
    )
    # Visiting a friend is fun, though its ten tails happen not to say so.
    assert kgneg.score(path, [("Xが友人の家へ行く", "xReact", "楽しい")])[0].confidence < 0.2


def test_the_nearest_events_answer_in_every_input_format():
    expected = list(comet.generate("Xが夕食を作る", graph=SAMPLE, relation="xNeed", k=2))
    assert {each.tail for each in expected} == {"Xが台所に立つ", "Xが冷蔵庫を開ける"}
    for text in (
        "Ｘ が 夕食 を 作る xNeed",
        "Xが夕食を作るxNeed",
        "次の出来事に必要な前提条件は何ですか: Ｘが夕食を作る",
    ):
        found = comet.generate(text, graph=SAMPLE, k=2)
        assert [(e.relation, e.tail, e.score) for e in found] == [
            (e.relation, e.tail, e.score) for e in expected
        ]
    assert comet.generate("???", graph=SAMPLE).notes == ["Found no tails for '???'."]


def test_generating_from_the_graph_needs_no_torch():
    found = "kgneg.comet.generate('Xが走る', graph='sample:mornings')"
    code = f"import sys, kgneg; print(len({found}), 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "20",
        "False",
    ]


def test_the_baselines_on_the_published_protocol(public_data):
    found = comet.evaluate(public_data / "comet-atomic-ja", bertscore=False)
    commonest, vote, consensus = found.systems.values()
    assert (found.heads, found.outputs) == (147, 588)
    assert commonest["bleu"] == pytest.approx(14.8, abs=0.1) and vote["bleu"] == pytest.approx(
        55.4, abs=2
    )
    assert consensus["bleu"] > vote["bleu"]


def test_no_held_out_head_is_trained_on():
    graph = comet.Commonsense.of(SAMPLE)
    twice = comet.Commonsense([*graph.events, graph.events[9]])
    (training, test), (tuning, valid) = twice.split("test"), twice.split("valid")
    assert test.events == graph.events[9::10] and (len(training.events), len(tuning.events)) == (
        18,
        16,
    )
    assert not any(event in tuning.events for event in test.events + valid.events)


@contextmanager
def language_model(replies):
    """An OpenAI-compatible server. A number is a status to fail with."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(
                (
                    self.path,
                    self.headers,
                    json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
                )
            )
            reply = replies[min(len(requests), len(replies)) - 1]
            choice = {"message": {"content": reply}} if "chat" in self.path else {"text": reply}
            if requests[-1][2]["model"] == "newer" and "max_tokens" in requests[-1][2]:
                reply, choice = 400, {"error": "Use 'max_completion_tokens' instead."}
            self.send_response(reply if isinstance(reply, int) else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice | {"finish_reason": "stop"}]}).encode())

        def log_message(self, *_):
            pass

    with local_server(Handler) as url:
        yield url.rstrip("/"), requests


@pytest.mark.parametrize(
    ("path", "asked"), [("/v1/", "/v1/chat/completions"), ("/v1/completions", "/v1/completions")]
)
def test_growing_keeps_new_tails_and_marks_them(monkeypatch, path, asked):
    monkeypatch.setenv("KGNEG_TOKEN", "sesame")
    monkeypatch.setattr(service, "FIRST_PAUSE", 0.001)
    replies = [
        429,
        "Xが家族を起こす。\n次",
        "Xがお皿を洗う",
        "Xが朝食を作る → 「Xが家族を起こした」",
        "",
        " Xが遅刻する",
    ]
    with language_model(replies) as (url, requests):
        comet.grow(
            SAMPLE,
            model="m",
            url=url + path,
            events="Ｘが朝食を作る",
            relation="xEffect",
            samples=5,
            shots=3,
            output="grown.ttl",
        )
    grown, before = comet.Commonsense.of("grown.ttl").events, comet.Commonsense.of(SAMPLE).events
    assert grown[0].tails("xEffect", "generated") == ["Xが家族を起こす", "Xが遅刻する"]
    assert (
        grown[0].tails("xEffect") == [*before[0].tails("xEffect"), "Xが家族を起こす", "Xが遅刻する"]
        and grown[1:] == before[1:]
    )
    where, headers, body = requests[-1]
    prompt = body.get("prompt") or body["messages"][-1]["content"]
    assert (where, headers["Authorization"], body["model"]) == (asked, "Bearer sesame", "m")
    assert prompt.count("→") == 4 and prompt.endswith("\nXが朝食を作る →")
    assert [each.name for each in Path().iterdir()] == ["grown.ttl"]


def test_growing_with_a_model_that_refuses_max_tokens():
    with language_model(["明るい"]) as (url, requests):
        grown = comet.grow(
            SAMPLE, model="newer", url=url, events="Xが雨戸を開ける", relation="xReact", samples=2
        )
    assert grown.events[-1].tails("xReact") == ["明るい"]
    assert ["max_completion_tokens" in body for *_, body in requests] == [False, True, True]


def test_growing_resumes_without_asking_again():
    options = {
        "model": "m",
        "events": "Xが雨戸を開ける",
        "relation": "xReact",
        "samples": 3,
        "output": "g.jsonl",
    }
    with language_model(["明るい", "寒い", 401, "静かだ"]) as (url, requests):
        with pytest.raises(kgneg.SourceError, match=r"401.*KGNEG_TOKEN"):
            comet.grow(SAMPLE, url=url, **options)
        assert not Path("g.jsonl").exists()
        grown = comet.grow(SAMPLE, url=url, **options)
    assert len(requests) == 4 and grown.events[-1].tails("xReact") == ["明るい", "寒い", "静かだ"]


def test_the_commands(cli):
    assert json.loads(cli("comet", "stats", SAMPLE, "--json").stdout)["heads"] == 20
    done = cli(
        "comet",
        "generate",
        "--events",
        "-",
        "--graph",
        SAMPLE,
        "-k",
        1,
        "--relation",
        "react",
        stdin="Xが走る\n\nXが歩く xNeed\n",
    )
    assert [row.split("\t")[:2] for row in done.stdout.splitlines()] == [
        ["event", "relation"],
        ["Xが走る", "xReact"],
        ["Xが歩く", "xNeed"],
    ]
    done = cli("comet", "stats", "sample:countries")
    assert done.returncode == 1 and "line 1" in done.stderr
