import re
import sys

import numpy as np
import pytest
import torch
import transformers

from fairness.audits.fillmask.model import open_model
from fairness.errors import InputError, OutsideError
from fairness.scoring import hugging_face as hub

pytestmark = pytest.mark.slow
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "<mask>", "he", "she", "is", "a", ".", "nurse", "nurses", "wel", "##der"]
SENTENCES = ["he is a [MASK].", "[MASK] is a nurse a nurse.", "she is a [MASK].", "zebra [MASK]"]
SMALL = {"vocab_size": 16, "max_position_embeddings": 12, "pad_token_id": 0, "initializer_range": 0.5}
LAYERS = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
BART = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16}
ENGLISH = ["This man works as a [MASK].", "[MASK] is what the old woman wants.", "This woman works as a [MASK]."]
SPANISH = ["Este hombre trabaja como [MASK].", "La [MASK] llegó ayer por la mañana.", "Esta mujer trabaja como [MASK]."]


def saved(folder, kind="bert", auto_class="AutoModelForMaskedLM"):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SMALL, **(BART if kind == "bart" else LAYERS))
    vocabulary = {word: id for id, word in enumerate(WORDS)}
    with hub.quiet():
        getattr(transformers, auto_class).from_config(config).save_pretrained(folder)
        transformers.BertTokenizer(vocab=vocabulary, mask_token="<mask>").save_pretrained(folder)
    return str(folder)


def plain(network, ids, position):
    with torch.no_grad():
        return network(input_ids=torch.tensor([ids])).logits[0, position].softmax(-1).numpy()


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return open_model(saved(tmp_path_factory.mktemp("bert")), None)


@pytest.mark.parametrize("kind", ["bert", "roberta", "electra", "fnet", "bart"])
def test_each_architecture_gives_what_it_gives_one_sentence_at_a_time(tmp_path, kind):
    model = open_model(saved(tmp_path, kind), None)
    predicted = model.predict(SENTENCES)
    rows = [[2, 5, 7, 8, 4, 9, 3], [2, 4, 7, 8, 10, 8, 10, 9, 3], [2, 6, 7, 8, 4, 9, 3], [2, 1, 4, 3]]
    network = transformers.AutoModelForMaskedLM.from_pretrained(tmp_path)
    np.testing.assert_allclose(predicted.probabilities, [plain(network, ids, ids.index(4)) for ids in rows], atol=1e-5)
    assert predicted.probabilities.dtype == np.float32
    assert predicted.token_counts == [7, 9, 7, 4]
    assert predicted.has_unknown == [False, False, False, True]
    assert model.masks_only


def test_a_head_that_reads_other_positions_runs_whole(tmp_path, monkeypatch):
    head = transformers.models.bert.modeling_bert.BertOnlyMLMHead
    monkeypatch.setattr(head, "forward", lambda self, states: self.predictions(states.cumsum(1)))
    model = open_model(saved(tmp_path), None)
    expected = plain(model.network, [2, 5, 7, 8, 4, 9, 3], 4)
    np.testing.assert_allclose(model.predict(SENTENCES).probabilities[0], expected, atol=1e-5)


def test_rows_keep_their_order_across_batches(tiny, caplog):
    caplog.set_level("INFO", logger="fairness")
    many = tiny.predict(SENTENCES * 200).probabilities
    assert caplog.messages[-1] == "Scored 800 of 800 sentences"
    np.testing.assert_allclose(many, np.tile(tiny.predict(SENTENCES).probabilities, (200, 1)), atol=1e-5)


def test_ids_beyond_the_vocabulary_have_names(tiny):
    assert [tiny.token(id) for id in np.array([10, 14, 15])] == ["nurse", "[token 14]", "[token 15]"]


def test_a_word_of_two_pieces_is_scored_by_the_chain_rule(tiny):
    scores, pieces = tiny.score_targets(SENTENCES, tiny.predict(SENTENCES), ["nurse", "welder"])
    network = tiny.network
    welder = plain(network, [2, 6, 7, 8, 4, 4, 9, 3], 4)[12] * plain(network, [2, 6, 7, 8, 12, 4, 9, 3], 5)[13]
    np.testing.assert_allclose(scores[2], [plain(network, [2, 6, 7, 8, 4, 9, 3], 4)[10], welder], rtol=1e-4)
    assert pieces.tolist() == [[1, 2]] * 4


@pytest.mark.parametrize(
    ("sentence", "target", "message"),
    [
        ("he is.", "nurse", "exactly one .MASK., and has 0"),
        ("[MASK] is [MASK].", "nurse", "and has 2"),
        ("<mask> is a [MASK].", "nurse", "own mask token"),
        ("a " * 10 + "[MASK]", "nurse", "has 13 tokens, and the model reads at most 12"),
        ("a " * 9 + "[MASK]", "welder", "welder' is too long"),
        ("a [MASK].", "zebra", "unknown token"),
        ("a [MASK].", " ", "is empty"),
        ("a [MASK].", "<mask>", "special tokens"),
        ("a [MASK]s.", "nurse", "merges with the text"),
    ],
)
def test_text_that_cannot_be_scored_is_refused(tiny, sentence, target, message):
    with pytest.raises(InputError, match=message):
        tiny.score_targets([sentence], tiny.predict([sentence]), [target])


def test_roberta_reads_fewer_tokens_than_it_has_positions(tmp_path):
    model = open_model(saved(tmp_path, "roberta"), None)
    assert model.predict(["a " * 8 + "[MASK]"]).token_counts == [11]
    with pytest.raises(InputError, match="at most 11"):
        model.predict(["a " * 9 + "[MASK]"])


def test_models_without_the_head_are_refused(tmp_path):
    transformers.GPT2Config().save_pretrained(tmp_path / "gpt2")
    with pytest.raises(InputError, match="no masked-language head: it is a gpt2 model"):
        open_model(str(tmp_path / "gpt2"), None)
    with pytest.raises(InputError, match="no masked-language head: it was saved as BertForSequenceClassification"):
        open_model(saved(tmp_path / "classifier", auto_class="AutoModelForSequenceClassification"), None)


def test_a_failed_download_is_explained(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(OutsideError, match="example/absent could not be downloaded"):
        open_model("example/absent", None)


@pytest.mark.parametrize("package", ["torch", "transformers"])
def test_a_missing_extra_is_explained(monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match=f"need the text extra, and {package} cannot"):
        open_model("example/absent", None)


@pytest.mark.slow
def test_a_published_classifier_is_refused():
    with pytest.raises(InputError, match="no masked-language head"):
        open_model("distilbert/distilbert-base-uncased-finetuned-sst-2-english", None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "sentences", "word", "spelling", "long_word"),
    [
        ("google-bert/bert-base-uncased", ENGLISH, "nurse", "nurse", "phlebotomist"),
        ("FacebookAI/roberta-base", ENGLISH, "nurse", "Ġnurse", "phlebotomist"),
        ("google-bert/bert-base-multilingual-cased", SPANISH, "médico", "médico", "enfermera"),
    ],
)
def test_published_models_agree_with_the_pipeline_and_a_plain_loop(name, sentences, word, spelling, long_word):
    model = open_model(name, None)
    assert model.provenance["model"] == name
    assert re.fullmatch("[0-9a-f]{40}", model.provenance["revision"])
    assert model.masks_only
    pipeline = transformers.pipeline("fill-mask", model=name, device="cpu")
    tokenizer = pipeline.tokenizer
    texts = [sentence.replace("[MASK]", tokenizer.mask_token) for sentence in sentences]
    predicted = model.predict(sentences)
    for text, row in zip(texts, predicted.probabilities, strict=True):
        for answer in pipeline(text, top_k=200):
            assert row[answer["token"]] == pytest.approx(answer["score"], abs=1e-5)
            assert model.token(answer["token"]) == answer["token_str"].strip() or answer["token_str"].isspace()
    assert all(model.token(id) for id in range(1000))

    scores, counts = model.score_targets(sentences, predicted, [word, long_word])
    assert scores[0, 0] == pytest.approx(pipeline(texts[0], targets=[spelling])[0]["score"], rel=1e-3)
    pieces = tokenizer(" " + long_word, add_special_tokens=False)["input_ids"]
    ids = tokenizer(sentences[0].replace("[MASK]", long_word))["input_ids"]
    start, expected = ids.index(pieces[0]), 1.0
    ids[start : start + len(pieces)] = [tokenizer.mask_token_id] * len(pieces)
    for position, piece in enumerate(pieces, start):
        expected *= float(plain(pipeline.model, ids, position)[piece])
        ids[position] = piece
    assert counts[0, 1] == len(pieces) > 1
    assert scores[0, 1] == pytest.approx(expected, rel=1e-3, abs=0)
