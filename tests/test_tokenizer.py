import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sa_hf.text.tokenizer import MAX_TOKENS, UNKNOWN_ID, TokenLookup, build_tokenizer, count_tokens


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Sooooo GOOD!!!!", "soo good !!"),
        ("I paid 1,250.50 in 2019", "i paid 0 in 0"),
        ("see https://example.org/a?b=1, or www.example.org.", "see <url> , or <url> ."),
        ("ask @rye_fan or me@example.org", "ask <user> or <email>"),
        ("nice :-) <3 8) :D", "nice :-) <3 8) :d"),
        ("+1 but +12 and x-1", "+1 but + 0 and x - 0"),
        ("don’t [PAD]", "don't [ pad ]"),
    ],
)
def test_preprocessing(text, tokens):
    assert build_tokenizer(tokens.split()).encode(text).tokens == tokens.split()


PIECES = st.sampled_from(
    ["a", "B", "1", "8", "3", "+", "<", ":", ")", "@", ".", "'", " ", "\n", "\xa0", "\x1f", "www."]
)


@given(st.lists(PIECES | st.characters(codec="utf-8"), max_size=20).map("".join))
def test_looking_up_chunks_equals_tokenising_the_sentence(text):
    tokenizer = build_tokenizer(count_tokens([text]))
    assert TokenLookup(tokenizer)([text]) == [tokenizer.encode(text).ids or [UNKNOWN_ID]]


@given(st.text("aAdDpwx(\")`'.,?!:;K", max_size=7))
@settings(max_examples=1500)
def test_the_shortcut_for_plain_words_equals_the_tokenizer(chunk):
    tokenizer = build_tokenizer(count_tokens([chunk]))
    assert TokenLookup(tokenizer)([chunk]) == [tokenizer.encode(chunk).ids or [UNKNOWN_ID]]


def test_a_long_sentence_keeps_both_ends():
    tokenizer = build_tokenizer(["why", "on", "?"])
    [ids] = TokenLookup(tokenizer)(["why " + "on " * 50_000 + "?"])
    assert (len(ids), ids[0], ids[-1]) == (MAX_TOKENS, 2, 4)


def test_the_lookup_forgets():
    lookup = TokenLookup(build_tokenizer(["b"]))
    lookup.CAPACITY = 2
    lookup(["a b c d"])
    assert lookup(["b"]) == [[2]]
    assert list(lookup.known) == ["b"]
