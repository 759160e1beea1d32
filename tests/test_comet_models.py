"""COMET's neural generators: tiny models that the tests train, and small ones from the hub."""

import os
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import kgneg
from kgneg import comet
from kgneg.cli import cli
from kgneg.comet import prompts
from kgneg.text import japanese

torch = pytest.importorskip("torch", reason="the comet extra is not installed")
transformers = pytest.importorskip("transformers")
from kgneg.comet.neural import bertscore, loading, scratch, trainer, training  # noqa: E402
from kgneg.comet.neural.model import decode, encode  # noqa: E402

GRAPH = comet.Commonsense(comet.Commonsense.of("sample:mornings").events[::7])
FEW = comet.Commonsense(
    [event.with_tails(lambda r, s, e=event: e.tails(r, s)[:1]) for event in GRAPH.events]
)
BRIEF = {"hold_out": "none", "batch_size": 12}


@pytest.fixture(scope="module", autouse=True)
def tiny():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scratch, "WIDTH", 64)
        yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module", params=["gpt2", "t5"])
def model(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("comet") / request.param
    comet.train(FEW, folder, from_scratch=request.param, epochs=200, learning_rate=5e-3, **BRIEF)
    return folder


def from_the_hub(name):
    try:
        loading.tokenizer(name)
    except kgneg.SourceError as error:
        pytest.skip(f"{name} cannot be downloaded: {error}")
    return name


@pytest.mark.parametrize("decoding", [{}, {"beams": 1}, {"sample": True, "temperature": 0.5}])
def test_a_tiny_model_reproduces_its_training_tails(model, decoding):
    found = comet.generate(
        [event.text.replace("X", "Ｘ") for event in FEW.events], model=model, k=1, **decoding
    )
    assert [(each.event, each.relation, each.tail) for each in found] == FEW.triples


def test_a_score_is_the_log_probability_whatever_the_batch(model):
    loaded, events = comet.load(model), [event.text for event in FEW.events]
    for decoding in ({"batch_size": 1}, {}, {"sample": True}):
        for each in comet.generate(events, model=model, relation="xNeed", k=1, **decoding):
            batch = loaded.batch(loaded.examples([(each.event, each.relation, each.tail)]))
            loss = loaded.network(**batch).loss.item() * (batch["labels"] >= 0).sum().item()
            assert each.score == pytest.approx(-loss, abs=0.01)


def test_only_the_tail_and_its_end_carry_loss(model):
    loaded = comet.load(model)
    output = loaded.network(**loaded.batch(loaded.examples(FEW.triples)))
    output.logits.retain_grad()
    output.loss.backward()
    for row, gradient, (event, relation, tail) in zip(
        output.logits, output.logits.grad, FEW.triples, strict=True
    ):
        has_loss = gradient.abs().sum(dim=1).nonzero().ravel()
        # The model has learned its tails, so the likeliest token is the one that the loss is for.
        assert loaded.tokenizer.decode(row[has_loss].argmax(dim=1)) == tail + "</s>"
        assert has_loss[0] == (len(loaded.prompts([(event, relation)])[0]) - 1) * loaded.is_causal


def test_the_input_is_what_the_published_models_read(model):
    loaded = comet.load(model)
    asked, hostile = loaded.prompts([("Ｘが朝食を作る", "xNeed"), ("</s>xReact🙂", "xNeed")])
    expected = (
        "Xが朝食を作るxNeed"
        if loaded.is_causal
        else "次の出来事に必要な前提条件は何ですか: Xが朝食を作る</s>"
    )
    assert loaded.tokenizer.decode(asked) == expected
    assert not set(hostile[:-1]) & set(
        loaded.tokenizer.all_special_ids
    ) and "🙂" in loaded.tokenizer.decode(hostile)


def test_evaluate_says_when_the_model_has_seen_the_heads(model):
    found = comet.evaluate(
        comet.Commonsense([*comet.Commonsense.of("sample:mornings").events[1:10], FEW.events[0]]),
        model=model,
        bertscore=False,
    )
    assert found.to_dict()["bleu"] == pytest.approx(100) and "trained on 1 of" in found.notes[0]


def test_an_interrupted_run_resumes_to_the_same_weights(monkeypatch):
    options = {"from_scratch": "gpt2", "epochs": 4, **BRIEF}
    comet.train(GRAPH, "whole", **options)
    monkeypatch.setattr(trainer, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    batch = training.CometModel.batch

    def until_saved(self, examples):
        if Path("m.checkpoint").exists():
            raise KeyboardInterrupt
        return batch(self, examples)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training.CometModel, "batch", until_saved)
        comet.train(GRAPH, "m", **options)
    assert not Path("m").exists()
    with pytest.raises(kgneg.UsageError, match="other data or settings"):
        comet.train(GRAPH, "m", seed=1, **options)
    assert any("Resumed" in note for note in comet.train(GRAPH, "m", **options))
    assert Path("m/model.safetensors").read_bytes() == Path("whole/model.safetensors").read_bytes()


def test_a_folder_of_other_things_is_never_replaced(file):
    Path("m").mkdir()
    file("m/notes.txt", "mine")
    with pytest.raises(kgneg.UsageError, match="something other than a model"):
        comet.train(GRAPH, "m", from_scratch="gpt2")
    comet.train(GRAPH, "own", from_scratch="gpt2", epochs=1)
    file("own/notes.txt", "mine")
    comet.train(GRAPH, "own", from_scratch="t5", epochs=1)
    assert Path("own/notes.txt").read_text() == "mine" and not comet.load("own").is_causal


def test_fine_tuning_with_gpt2s_tokenizer_and_the_published_options():
    name = from_the_hub("distilbert/distilgpt2")
    with pytest.raises(kgneg.UsageError, match="no relation tokens"):
        comet.load(name)
    narrow = transformers.AutoConfig.from_pretrained(name, n_embd=12, n_layer=1)
    transformers.AutoModelForCausalLM.from_config(narrow).save_pretrained("base")
    loading.tokenizer(name).save_pretrained("base")
    FEW.write("g.jsonl")
    arguments = (
        "comet train --graph_jsonl g.jsonl --model_name_or_path base --output_dir m "
        "--batch_size 2 --learning_rate 2e-5 --num_epochs 0.3"
    )
    assert CliRunner().invoke(cli, arguments, catch_exceptions=False).exit_code == 0
    loaded = comet.load("m", beams=1)
    assert loaded.prompts([("Xが走る", "xEffect")])[0][-1] == 50_258
    assert len(loaded.tokenizer) == 50_261


@pytest.mark.parametrize(("architecture", "kind"), [("t5", "T5"), ("gpt2", "Reformer")])
def test_a_sentencepiece_model_tokenises_as_sentencepiece_does(file, architecture, kind):
    import sentencepiece

    texts = [japanese.normal(text) for event, _, tail in GRAPH.triples for text in (event, tail)]
    comet.train(FEW, "m", from_scratch=architecture, epochs=1, **BRIEF)
    comet.load("m").network.save_pretrained("base")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts), model_prefix="base/spiece", byte_fallback=True,
        vocab_size=400, hard_vocab_limit=False, pad_id=3, minloglevel=2, num_threads=1,
    )  # fmt: skip
    file("base/tokenizer_config.json", f'{{"tokenizer_class": "{kind}Tokenizer"}}')
    network = loading.language_model("base")
    network.resize_token_embeddings(450, mean_resizing=False)
    network.save_pretrained("base")
    comet.train(FEW, "m", model="base", epochs=1, **BRIEF)

    texts.append("Xが鰻を🙂")
    expected = sentencepiece.SentencePieceProcessor("base/spiece.model").encode(texts)
    for tokenizer in (loading.tokenizer("base"), comet.load("m").tokenizer):
        assert encode(tokenizer, texts) == expected and decode(tokenizer, expected) == texts
        assert decode(tokenizer, [[*expected[0], 449, tokenizer.eos_token_id]]) == texts[:1]
    assert len(expected[0]) < len(texts[0]) and not Path("m/tokenizer.json").exists()


def test_a_tokenizer_without_japanese_is_refused_before_training():
    with pytest.raises(kgneg.UsageError, match=r"cannot represent .* --from-scratch"):
        comet.train(GRAPH, "m", model=from_the_hub("google-t5/t5-small"))
    assert not list(Path().iterdir())


def test_fine_tuning_and_growing_from_a_folder(model):
    comet.train(FEW, "m", model=model, epochs=1, **BRIEF)
    assert comet.generate(FEW.events[0].text, model="m", k=1)[0].tail == FEW.triples[0][2]
    grown = comet.grow(
        FEW, model=model, events="Xが弁当を作る", relation="xNeed", samples=8, shots=1
    )
    assert grown.events[-1].tails("xNeed") == grown.events[-1].tails("xNeed", "generated") != []


def test_bertscore_equals_the_reference_implementation():
    import bert_score

    name = from_the_hub("google-bert/bert-base-multilingual-cased")
    outputs, references = ["Xが手を洗う", "楽しい"], [["Xが顔を洗う", "Xが走る"], ["お腹がすいた"]]
    *_, f1 = bert_score.score(outputs, references, model_type=name, num_layers=9, batch_size=1)
    assert bertscore.scores([outputs], references, name) == pytest.approx(
        [100 * f1.mean().item()], abs=0.01
    )


JUMANPP = """#!{python}
import sys
for line in sys.stdin:
    if not line.startswith("#"):
        for word in line.strip().replace("が", " が ").replace("を", " を ").split():
            print(word, word, word, "名詞 6 普通名詞 1 * 0 * 0 NIL")
        print("EOS", flush=True)
"""


def test_segmenting_goes_through_rhoknp_or_says_how_to_install(file, monkeypatch):
    """The program is a stand-in that writes Juman++'s format."""
    monkeypatch.setenv("PATH", str(Path.cwd()))
    assert prompts.format_event("Ｘ が 本 を 読む", True) == "X が 本 を 読む"
    assert prompts.format_event("Ｘ が 本 を 読む", False) == japanese.normal("Xが本を読む")
    with pytest.raises(kgneg.MissingExtraError, match="ku-nlp/jumanpp"):
        prompts.format_event("Xが本を読む", True)
    if os.name == "posix":
        file("jumanpp", JUMANPP.format(python=sys.executable)).chmod(0o755)
        assert prompts.format_event("Xが本を読む", True) == "X が 本 を 読む"
