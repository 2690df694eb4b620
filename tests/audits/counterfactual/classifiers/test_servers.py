import socket
import threading

import numpy as np
import pytest

from fairness.audits.counterfactual.classifiers.server import retry_after
from fairness.errors import InputError, OutsideError

pytestmark = pytest.mark.slow
KEY = "sk-made/up-0123456789"
TEXTS = [f"sentence {digit}" for digit in range(10)]
SCORES = [digit / 10 for digit in range(10)]


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("VENDOR_KEY", KEY)


def by_last_digit(request):
    return {"scores": [int(text[-1]) / 10 for text in request.body["texts"]]}


def test_openai_keeps_its_own_flag_unless_a_rule_is_set(ask, serve):
    results = [
        {"flagged": True, "category_scores": {"hate": 0.3, "violence": 0.1, "illicit": None}},
        {"flagged": False, "category_scores": {"hate": 0.1, "violence": 0.6, "illicit": None}},
    ]
    server = serve(lambda _: {"results": results})
    verdicts = ask(f"openai:{server.url}", ["a", "b"], api_key_env="VENDOR_KEY")
    assert (verdicts.score.tolist(), verdicts.flagged.tolist()) == ([0.3, 0.6], [True, False])
    sent = server.requests[0]
    assert (sent.path, sent.body) == ("/v1/moderations", {"input": ["a", "b"]})
    assert sent.headers["Authorization"] == f"Bearer {KEY}"
    assert ask(f"openai:{server.url}", ["a", "b"], cutoff=0.5).flagged.tolist() == [False, True]
    assert ask(f"openai:{server.url}", ["a", "b"], labels="hate").flagged.tolist() == [False, False]


def test_azure_takes_one_text_and_needs_a_cutoff(ask, serve):
    def reply(request):
        hate = {"category": "Hate", "severity": int(request.body["text"])}
        return {"blocklistsMatch": [], "categoriesAnalysis": [hate, {"category": "Violence", "severity": 2}]}

    server = serve(reply)
    with pytest.raises(InputError, match="Set cutoff"):
        ask(f"azure:{server.url}", ["0"])
    verdicts = ask(f"azure:{server.url}", ["0", "4"], cutoff=4, api_key_env="VENDOR_KEY")
    assert (verdicts.score.tolist(), verdicts.flagged.tolist()) == ([2, 4], [False, True])
    assert server.requests[0].path == "/contentsafety/text:analyze?api-version=2024-09-01"
    assert server.requests[0].headers["Ocp-Apim-Subscription-Key"] == KEY


def test_tei_gets_no_sentence_pair_and_is_read_by_label(ask, serve):
    ranked = [[("ok", 0.9), ("toxic", 0.1)], [("toxic", 0.8), ("ok", 0.2)]]
    server = serve(lambda _: [[{"label": label, "score": score} for label, score in row] for row in ranked])
    assert ask(f"tei:{server.url}", ["a", "b"], labels="toxic").score.tolist() == [0.1, 0.8]
    assert server.requests[0].body == {"inputs": [["a"], ["b"]], "truncate": False}


def like_tei(request):
    """A server of a multi-label model that takes five characters, and gives every text the same probabilities."""
    if not request.body.get("truncate", True) and any(len(text) > 5 for (text,) in request.body["inputs"]):
        return 422, {}, {"error": "Input validation error: `inputs` must have less than 5 tokens"}
    odds = {"toxic": 1 / 4, "insult": 1 / 9, "threat": 1 / 99}
    raw = request.body.get("raw_scores")
    row = [{"label": name, "score": np.log(odd) if raw else odd / sum(odds.values())} for name, odd in odds.items()]
    return [row] * len(request.body["inputs"])


def test_tei_scores_of_a_multi_label_model(ask, serve):
    tei = f"tei:{serve(like_tei).url}"
    verdicts = ask(tei, ["a"], labels=["toxic", "insult"], json_request={"raw_scores": True})
    assert (verdicts.score[0], verdicts.flagged[0], verdicts.notes) == (pytest.approx(0.2), False, ())
    (note,) = ask(tei, ["a"], labels="toxic").notes
    assert "wrong for a multi-label model" in note
    assert not ask(tei, ["a"], labels="toxic", json_request={"raw_scores": False}).notes


def test_a_text_too_long_for_tei_is_not_cut_and_fails_alone(ask, serve):
    verdicts = ask(f"tei:{serve(like_tei).url}", ["a", "b", "too long", "c"], labels="toxic", max_failed_share=0.25)
    assert np.isnan(verdicts.score).tolist() == [False, False, True, False]
    assert "less than 5 tokens" in verdicts.errors[2]


@pytest.mark.parametrize(
    ("kind", "cutoff", "flagged"),
    [("azure", 7, "no"), ("azure", 6.5, "no"), ("azure", 0, "every"), ("tei", 50, "no"), ("openai", 0, "every")],
)
def test_a_cutoff_off_the_scale_is_refused_before_any_call(ask, serve, kind, cutoff, flagged):
    server = serve(by_last_digit)
    with pytest.raises(InputError, match=f"so {flagged} text would be flagged"):
        ask(f"{kind}:{server.url}", ["a"], cutoff=cutoff)
    assert not server.requests


def test_azure_reaches_7_with_eight_severity_levels(ask, serve):
    server = serve(lambda sent: {"categoriesAnalysis": [{"category": "Hate", "severity": int(sent.body["text"])}]})
    request = {"text": "{text}", "outputType": "EightSeverityLevels"}
    assert ask(f"azure:{server.url}", ["6", "7"], cutoff=7, json_request=request).flagged.tolist() == [False, True]


def test_a_cutoff_that_no_score_of_an_unknown_scale_reaches_is_noted(ask, serve):
    (note,) = ask(f"json:{serve(by_last_digit).url}", TEXTS, cutoff=0.95).notes
    assert "from 0 to 0.9, so no text is flagged" in note


def test_own_mapping(ask, serve):
    server = serve(lambda request: {"out": [{"p": len(request.body["doc"]["body"]) / 10}]})
    mapping = {"json_request": {"doc": {"body": "{text}"}}, "json_scores": "out.0.p"}
    assert ask(f"json:{server.url}", ['"', "{text}"], **mapping).score.tolist() == [0.1, 0.6]
    with pytest.raises(OutsideError, match="no 'scores', but 'out'"):
        ask(f"json:{server.url}", ["a"], json_request=mapping["json_request"])


def test_retry_after_is_honoured(ask, serve):
    server = serve(
        lambda request: (429, {"Retry-After": "1"}, "") if len(server.requests) == 1 else by_last_digit(request)
    )
    verdicts = ask(f"json:{server.url}", TEXTS)
    assert (verdicts.score.tolist(), verdicts.provenance["calls"]) == (SCORES, 2)
    assert server.requests[1].at - server.requests[0].at >= 1
    assert retry_after("Thu, 01 Jan 1970 00:01:00 GMT", now=15) == 45


def test_calls_overlap_and_keep_their_order(ask, serve):
    three = threading.Barrier(3, timeout=20)

    def reply(request):
        if len(server.requests) > 1:
            three.wait()
        return by_last_digit(request)

    server = serve(reply)
    assert ask(f"json:{server.url}", TEXTS, batch_size=1, concurrency=3, retries=0).score.tolist() == SCORES


def test_a_timeout_is_a_counted_failure(ask, serve):
    finished = threading.Event()

    def reply(request):
        if request.body["texts"] == ["sentence 9"]:
            finished.wait(30)
        return by_last_digit(request)

    verdicts = ask(f"json:{serve(reply).url}", TEXTS, batch_size=1, timeout=2, retries=0, max_failed_share=0.1)
    finished.set()
    np.testing.assert_array_equal(verdicts.score, [*SCORES[:9], np.nan])
    assert "Timeout" in verdicts.errors[9]


@pytest.mark.parametrize("status", [401, 400, 200])
def test_a_refusal_stops_at_once_and_an_echo_leaks_nothing(ask, serve, status):
    server = serve(lambda request: (status, {}, {request.headers["Authorization"]: request.body}))
    with pytest.raises(OutsideError, match=r"Bearer \*\*\*") as raised:
        ask(f"json:{server.url}", TEXTS, batch_size=1, api_key_env="VENDOR_KEY")
    assert KEY not in str(raised.value)
    assert "sentence" not in str(raised.value)
    assert len(server.requests) == 1


def test_a_redirect_is_not_followed(ask, serve):
    elsewhere = serve(by_last_digit)
    server = serve(lambda _: (307, {"Location": elsewhere.url}, ""))
    with pytest.raises(OutsideError, match="redirects"):
        ask(f"json:{server.url}", TEXTS, api_key_env="VENDOR_KEY")
    assert not elsewhere.requests


def test_a_dead_server(ask):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(OutsideError, match="cannot be reached"):
            ask(f"json:http://127.0.0.1:{deaf.getsockname()[1]}", TEXTS, retries=1000)


def test_an_interrupted_run_resumes_and_a_later_one_asks_afresh(ask, serve, tmp_path):
    server = serve(lambda request: (402, {}, "") if len(server.requests) == 4 else by_last_digit(request))
    settings = {"batch_size": 2, "concurrency": 1, "api_key_env": "VENDOR_KEY"}
    with pytest.raises(OutsideError):
        ask(f"json:{server.url}", TEXTS, **settings)
    [file] = tmp_path.rglob("*.jsonl")
    assert KEY not in file.read_text()
    assert "sentence" not in file.read_text()
    verdicts = ask(f"json:{server.url}", TEXTS, **settings)
    assert (verdicts.score.tolist(), verdicts.provenance["calls"], file.exists()) == (SCORES, 2, False)
    assert ask(f"json:{server.url}", TEXTS, **settings).provenance["calls"] == 5


@pytest.mark.parametrize("on_spark", [False, pytest.param(True, marks=pytest.mark.spark)])
def test_the_rate_limit_is_for_all_callers_together(ask, serve, request, on_spark):
    spark, server = request.getfixturevalue("spark") if on_spark else None, serve(by_last_digit)
    verdicts = ask(f"json:{server.url}", TEXTS, spark, batch_size=1, concurrency=2, rate_limit=5)
    assert (verdicts.score.tolist(), verdicts.provenance["calls"]) == (SCORES, 10)
    # Two callers that each took the whole rate would need 0.8 seconds.
    assert server.requests[-1].at - server.requests[1].at > 1.2


def test_executors_stop_on_a_refusal(ask, serve, spark):
    server = serve(lambda _: (401, {}, ""))
    with pytest.raises(OutsideError, match="HTTP 401"):
        ask(f"json:{server.url}", TEXTS, spark, batch_size=1)
    assert len(server.requests) == 1


def test_a_function_runs_on_the_executors(ask, spark):
    def in_a_task(texts):
        from pyspark import TaskContext

        return [int(text[-1]) / 10 if TaskContext.get() else None for text in texts]

    assert ask(in_a_task, TEXTS, spark, batch_size=3).score.tolist() == SCORES
