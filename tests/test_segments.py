import json
import sys

import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

from sa_hf.text.segments import segment_text

SENTENCES = [
    "Hi all. | Which bank is best?",
    "i tried that. | it failed. | any ideas",
    "really?? | no way",
    "that worked :) | now the next step fails",
    "Great! :-) | See you there.",
    "same here xD | Try it again.",
    "Ask Dr. Who about v2.3.1, e.g. The Manual.",
    "See https://example.org/a.B?x=1. | Then call `a.b(). C` again.",
    "It is in java.util.List and System.Console or page.php?id=3 at example.it today.",
    "1. Unplug it. | Wait a bit.",
    "P.S. I found it.",
]


@pytest.mark.parametrize("marked", SENTENCES)
def test_sentences(marked):
    assert [row.text for row in segment_text(marked.replace(" | ", " "))] == marked.split(" | ")


@pytest.mark.parametrize(
    "marked", ["It broke again.|Nothing helps now", "we went to Doha.|please advise", "why?|i did"]
)
def test_a_missing_space(marked):
    assert [row.text for row in segment_text(marked.replace("|", ""))] == marked.split("|")


WRAPPED = "The oven door has a crack that runs from the hinge to the handle, and\nI would like to know if that is safe."
OUTLOOK = "From: baker <b@example.org>\nSent: Monday, May 3, 2021 10:12 AM\nTo: list\nSubject: Oven"
S, Q, C, G = "sentence", "quote", "code", "signature"
COMMENTS = {
    "wrapped": [(S, "Hi all,"), (S, WRAPPED), (S, "thanks")],
    "inline answers": [(Q, "> Is it gas?"), (S, "yes"), (Q, "> How old?"), (S, "Ten years.")],
    "attribution": [(S, "Agreed."), (Q, "On Mon, 3 May 2021 at 10:12, baker <b@example.org>\nwrote:\n\n> Hot?")],
    "any language": [(Q, "2021. máj. 3. 10:12 keltezéssel, baker írta:\n> Hot?"), (S, "No.")],
    "dotted time": [(S, "Ya."), (Q, "Pada 3 Mei 2021 pukul 10.12 baker menulis:\n> Panas?")],
    "own lead-in": [(S, "The manual says this:"), (Q, "> Keep it dry.")],
    "dated lead-in": [(S, "On 2021-05-03 at 10:12 I got this:"), (Q, "> Too hot.")],
    "not a quote": [(S, ">5 people have asked.")],
    "outlook": [(S, "Done."), (Q, f"-----Original Message-----\n{OUTLOOK}\n\nCan you fix it?")],
    "outlook, answered below": [(S, "My answers are inline."), (Q, OUTLOOK), (S, "\nIt is fixed.")],
    "disclaimer": [(S, "Done."), (G, "\nThis message is privileged. Copying it is prohibited.")],
    "own fields": [(S, "From: the station"), (S, "To: the airport"), (S, "Price: about ten")],
    "fence": [(S, "Try this:"), (C, "```sh\n> ls\n\nrm x\n```"), (S, "Better?")],
    "open fence": [(S, "```"), (S, "Is this lost?")],
    "program": [(S, "I ran this:"), (C, "x <- c(1, 2)\nmean(x)"), (S, "Why does it not work for me?")],
    "indented program": [(S, "Use this:"), (C, "\n    def f(x):\n        return x + 1"), (S, "\nBetter?")],
    "an equation in a sentence": [(S, "x = 5 is what I expected.")],
    "patch": [(C, "--- a/x.c\n+++ b/x.c\n@@ -1 +1 @@\n-old\n+new"), (S, "\nPlease review.")],
    "signature": [(S, "Bye."), (G, "-- \nThe Bakery\nOpen all week long"), (S, "\nP.S. Bring a bag.")],
    "contact block": [(S, "Regards,"), (G, "Head Baker\nThe Bakery\nTel: +1 555 0100 200")],
    "dash list": [(S, "Bring:"), (S, "- flour"), (S, "- salt"), (S, "-- and water")],
    "divider": [(S, "It failed."), (S, "--"), (S, "Then I tried the other oven instead.")],
    "short lines": [(S, "Flour"), (S, "Salt"), (S, "Water")],
    "footer": [(S, "Yes."), (G, "________________\nbread mailing list\nhttps://example.org/listinfo/bread")],
    "about the list": [(S, "How do I unsubscribe from this mailing list?")],
    "device": [(S, "On my way."), (G, "\nSent from my iPhone")],
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", COMMENTS)
def test_zones(name, newline):
    text = "\n".join(piece for _, piece in COMMENTS[name]).replace("\n", newline)
    expected = [(kind, piece.strip().replace("\n", newline)) for kind, piece in COMMENTS[name]]
    assert [(row.kind, row.text) for row in segment_text(text)] == expected


LINES = sorted({line for pieces in COMMENTS.values() for _, piece in pieces for line in piece.split("\n")})
NOISE = st.text(st.sampled_from(" \t\r\n\x0c\xa0>|-.?!:)`é😀。\ud83d") | st.characters(), max_size=12)


@given(st.lists(st.sampled_from([line + "\n" for line in LINES] + SENTENCES) | NOISE, max_size=14).map("".join))
def test_every_character_is_in_exactly_one_row(text):
    position = 0
    for row in segment_text(text):
        assert position <= row.start < row.end
        assert not text[position : row.start].strip()
        assert row.text == text[row.start : row.end] == row.text.strip()
        position = row.end
    assert not text[position:].strip()


@pytest.mark.parametrize(
    "unit",
    ["!", "1", "<a ", "a.", ". ", " ", "`", ":) ", "- ", "http://", ">\n", "> a\nb\n", "a: 1\n", "--\n", "```\n"],
)
def test_long_repetitions_come_through(unit):
    text = f"Why {unit * 20_000} so?"
    assert "".join("".join(row.text for row in segment_text(text)).split()) == "".join(text.split())


def test_scores_on_peoples_labels(shared_data, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(ROOT / "benchmarks"), *sys.path])
    from segmentation import score_boundaries, score_zones

    mails, paragraphs = (
        [json.loads(line) for line in (shared_data / "segmentation" / name).read_bytes().splitlines()]
        for name in ("gmane_zones.jsonl", "ewt_paragraphs.jsonl")
    )
    kept, leaked = score_zones(mails, history_is_own=False)
    assert kept >= 0.97
    assert leaked <= 0.05
    assert score_boundaries(paragraphs, lambda text: (row.start for row in segment_text(text))) >= 0.86
