"""Sentence boundaries in informal text: sentencex, corrected for how people type online."""

import re

from sentencex import get_sentence_boundaries

_PIECE, _OVERLAP = 4_000, 400
_EMOTICON = r"(?:[:;=]-?[()DPp]+|:-?/|\^_?\^|<3|[xX]D)(?![\w/])"
_EMOJI = r"[\U0001F300-\U0001FAFF☀-➿][\U0001F300-\U0001FAFF☀-➿\ufe0f\u200d]{0,20}"
# Common first words of a sentence. "it", "in" and the like need a capital, since they also end host names.
_STARTER = (
    "(?:(?i:i|we|you|u|he|she|they|the|there|this|thats?|but|if|please|pls|thanks?|what|how|why|where"
    "|any(?:one|body)?|can|also)|It|In|Is|As|So|My|Do)"
)

_OPAQUE = re.compile(r"`[^`]{1,300}`|(?:https?://|www\.)\S*[^\s.,?!:;)\]>\"']")
# Each match ends at a boundary that sentencex leaves out. Opening with a set of characters makes the search quick.
_MISSED = re.compile(
    rf"""[.?!:;=^<*_D\U0001F300-\U0001FAFF☀-➿-](?:
        (?<=[?!.\ ][?!])\ +(?=\w)                                             # really?? yes
      | (?<=\.\.)\ +(?=[A-Z])                                                 # well.. Then
      | (?:(?<=[a-z]{{3}}\.)|(?<=\ no\.))\ +(?=[A-Z])(?={_STARTER}\b)         # in a long quotation, or after etc.
      | (?<=[.?!])["”)]\ +(?=["“(]?[A-Z][a-z])                                # "Go." Then
      | (?:(?<=[\ .?!a-z][:;])|(?<=\ =))-?[()DPp/]{{1,9}}\ +(?=[^\W\d_])      # fine :) then
      | (?:(?<=\ \^)_?\^|(?<=\ <)3|(?<=\ xD))\ +(?=[A-Z])                     # fine <3 Then
      | (?<=[\U0001F300-\U0001FAFF☀-➿])\ufe0f?\ +(?=[A-Z])                    # an emoji
      | (?<=[-=*_]{{8}})\ +(?=\S)                                             # a divider
      | (?<=:)\d\d\ [AP]M\ +(?=[A-Z][a-z]|I\ )                                # a time stamp
    )""",
    re.VERBOSE,
)
# Both sides must be plain words, which keeps out file names, hosts and `package.Class.method`.
_NO_SPACE = re.compile(
    rf"""(?<!\S)(?:
        [a-z']{{2,20}}\.(?=(?:[A-Z][a-z']{{1,20}}|[AI])(?:[\ ,]|[.?!]*$))
      | [A-Za-z'][a-z']{{1,20}}(?:\.(?={_STARTER}[\ ,']) | [?!]{{1,9}}(?=[A-Za-z][a-z']{{0,20}}[\ ,]))
    )""",
    re.VERBOSE,
)
_AFTER_LINK = re.compile(r"://\S{1,500}+ +(?=https?://|[A-Z][a-z]+ [a-z]|I )")
_GLUED = re.compile(r"[.?!][A-Za-z]")
_OPENER = re.compile(
    r" *(?:(?:Hi|Hello|Hey|Dear)(?: [\w.]+){0,2}[,:]|[A-Z][a-z]+,(?= [A-Z][a-z]+ [a-z])) +(?=[A-Z][a-z])"
)
_TRAILER = re.compile(rf"(?: *(?:{_EMOTICON}|{_EMOJI}|[)\]\"”.?!]{{1,20}}(?!\S))){{1,5}}+")
_NOT_A_SENTENCE = re.compile(r"\W{0,8}(?:\d{1,2}|[a-zA-Z]|P\.?S|p\.?s)\. *$")
_TITLE = re.compile(r"\b(?:Mrs?|Ms|Dr|Prof|e\.g|i\.e|vs|cf)\. *$")
_SURROGATE = re.compile("[\ud800-\udfff]")


def sentence_ends(text: str) -> list[int]:
    """The offsets at which the sentences of an unwrapped line end, the last being `len(text)`."""
    if len(text) <= _PIECE:
        return [*_inner_ends(text), len(text)]
    # Overlapping pieces keep the work linear, and still show each boundary its surroundings.
    ends = []
    for start in range(0, len(text), _PIECE):
        offset = max(start - _OVERLAP, 0)
        found = _inner_ends(text[offset : start + _PIECE + _OVERLAP])
        ends += [offset + end for end in found if start <= offset + end < start + _PIECE]
    return [*ends, len(text)]


def _inner_ends(text: str) -> list[int]:
    text = text.replace("\n", " ").replace("\r", " ").replace("\t", " ")
    if not text.isascii():
        text = _SURROGATE.sub("x", text.replace("\xa0", " "))
    after_links = [match.end() for match in _AFTER_LINK.finditer(text)] if "://" in text else []
    if "`" in text or "://" in text or "www." in text:
        text = _OPAQUE.sub(lambda match: "Z".ljust(len(match[0]), "z"), text)

    found = [boundary["end_index"] for boundary in get_sentence_boundaries("en", text)[:-1]] + after_links
    ends = {end for end in found if text[end - 1] in " 。？！"}
    ends.update(map(re.Match.end, _MISSED.finditer(text)))
    if _GLUED.search(text):
        ends.update(map(re.Match.end, _NO_SPACE.finditer(text)))
    if opener := _OPENER.match(text):
        ends.add(opener.end())

    kept, start, last = [], 0, len(text.rstrip())
    for end in sorted(ends):
        if trailer := _TRAILER.match(text, end):
            end = trailer.end()
        is_cut_short = _NOT_A_SENTENCE.match(text, start, end) or _TITLE.search(text, max(end - 8, 0), end)
        if start < end < last and not is_cut_short:
            kept.append(start := end)
    return kept
