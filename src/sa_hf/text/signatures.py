"""Finding signatures, list footers and disclaimers."""

import re

from sa_hf.text.lines import ADDRESS, DIVIDER, RUN_OF_WORDS, SENTENCE, SIGNATURE, Lines

_MAX_LINES = 40
_POSTSCRIPT = re.compile(r"\(?(?:p\.? ?){1,3}s\b|(?:btw|edit|update|nb|by the way|one more thing)\b", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"(?<![\w/.-])(?:I|i|[Mm]y|me)(?=[ '’,])")
_CONVERSING = re.compile(rf"{_FIRST_PERSON.pattern}|\?$")
_LINK = re.compile(r"https?://|\bwww\.")
_PHONE = re.compile(
    r"(?i:\b(?:tel|phone|fax|mobile|cell|office))\b.{0,6}\d{2}|\+\d[\d ().-]{8}|\d{3}\)?[ .-]\d{3}[.-]\d{4}"
)
_SIGN_OFF = re.compile(r"(?:\w+ ){0,2}(?:regards|wishes|thanks|thank you|cheers|best|sincerely|yours)\W*$", re.I)
_NAME = re.compile(r"[^\W\da-z_][\w.'’-]*(?:,? [^\W\da-z_][\w.'’-]*){0,4}$")

_DEVICE_LINE = re.compile(
    r"(?:Sent (?:from|via|with|using) (?:my |Mail |Outlook|Yahoo|Proton|Samsung|Gmail)|Get Outlook for "
    r"|Envoyé de mon |Von meinem \w+ gesendet|Enviado (?:desde mi|do meu) )[\w ®'-]{0,32}\.?(?: ?[(<]\S+[)>])?$"
    r"|\[\[alternative \w+ version deleted\]\]$|-+ ?next part ?-+$"
)
_FOOTER_OPENING = re.compile(
    r"[-*<> ]{0,10}(?:To (?:unsubscribe|post to this|remove yourself|stop receiving|visit your group)\b"
    r"|You (?:received|are receiving|'re receiving) this (?:\S+ )?(?:because|from)\b"
    r"|This (?:message|e-?mail|mail) (?:is|was|has been) (?:automatically|sent (?:by|to you|using)|scanned|checked)"
    r"|This is an automat\w+ (?:generated )?(?:e-?mail|message|notification)"
    r"|Reply to this email directly|An? (?:non-text|HTML|embedded)\b.{0,40} was scrubbed"
    r"|\S+(?: at \S+)? mailing ?list(?:$| +(?:-- |- )?\S+@))"
)
_LIST_WORDS = re.compile(r"subscri|mailing ?list|maillist|listinfo|listserv|majordomo|archives?\b", re.IGNORECASE)
_LEGAL_WORDS = re.compile(
    r"confidential|privileged|intended (?:recipient|solely|only)|addressee|in error|prohibited|notify the sender"
)
_FOOTER_LINE = re.compile(rf"\n(?:[-_=*~—]|{_DEVICE_LINE.pattern}|{_FOOTER_OPENING.pattern})", re.MULTILINE)


def mark_signatures(lines: Lines) -> None:
    """Signatures close a stretch of the author's text, so only the end of each is searched."""
    for start, end, kind in lines.runs():
        if kind == SENTENCE and _may_hold_footer("\n".join(["", *lines.text[start:end]])):
            _mark_footers(lines, max(start, end - 3 * _MAX_LINES), end)
    for start, end, kind in lines.runs():
        if kind == SENTENCE and end > 1:
            _mark_personal_signature(lines, max(start, end - _MAX_LINES), end)


def _may_hold_footer(text: str) -> bool:
    """A quick test that spares most comments the rest."""
    return bool(_FOOTER_LINE.search(text)) or bool(_LEGAL_WORDS.search(text.lower().replace("\n", " ")))


def _mark_footers(lines: Lines, start: int, end: int) -> None:
    """Claim boilerplate from the bottom up, stopping at the author's last words."""
    sections = _sections(lines, start, end)
    footer_below = False
    while sections:
        first, last, is_ruled_off = sections.pop()
        if is_ruled_off and _is_boilerplate(lines.text[first:last], footer_below):
            lines.mark(first, last, SIGNATURE)
            footer_below = True
            continue
        for top, bottom in reversed(lines.paragraphs(first + is_ruled_off, last)):
            opening = _footer_start(lines, top, bottom)
            lines.mark(opening, bottom, SIGNATURE)
            footer_below = footer_below or opening < bottom
            if opening > top and not _POSTSCRIPT.match(lines.text[top]):
                return
        if is_ruled_off and footer_below:
            lines.kinds[first] = SIGNATURE


def _sections(lines: Lines, start: int, end: int) -> list[tuple[int, int, bool]]:
    """(start, end, whether it opens with a divider) for each stretch between dividers."""
    rules = [
        index
        for index, line in enumerate(lines.text[start:end], start)
        if line[:1] in "-_=*~" and (line in ("--", "---", "—") or DIVIDER.match(line))
    ]
    return [
        (first, last, position > 0)
        for position, (first, last) in enumerate(zip([start, *rules], [*rules, end], strict=True))
    ]


def _is_boilerplate(section: list[str], footer_below: bool) -> bool:
    rule, *body = filter(None, section)
    text = " ".join(body)
    if not body or any(map(_POSTSCRIPT.match, body)):
        return False
    if _FOOTER_OPENING.match(body[0]) and len(body) <= 12:
        return not _FIRST_PERSON.search(text)
    if len(body) > 12 or _FIRST_PERSON.search(text) or not (_LINK.search(text) or ADDRESS.search(text)):
        return False
    is_advert = len(rule) >= 30 and _LINK.search(body[-1]) and (footer_below or (len(rule) >= 60 and len(body) > 1))
    return bool(is_advert or (_LIST_WORDS.search(text) and (len(rule) >= 20 or "subscribe" in text)))


def _footer_start(lines: Lines, start: int, end: int) -> int:
    """The line of a paragraph at which a footer starts; `end` if none does."""
    paragraph = lines.text[start:end]
    text = " ".join(paragraph)
    if len(set(_LEGAL_WORDS.findall(text.lower()))) >= 2 and not _FIRST_PERSON.search(text) and "?" not in text:
        return start if re.search(r"(?i)\bthis (?:e-?mail|message|communication|transmi)", text) else end
    for index in range(max(start, end - 12), end):
        line = lines.text[index]
        if _DEVICE_LINE.match(line) and (index == end - 1 or line[0] == "-"):
            return index
        if _FOOTER_OPENING.match(line):
            rest = " ".join(lines.text[index:end])
            # "To unsubscribe, click the link." can be an answer; a footer gives an address.
            is_complete = (
                line.lstrip("- ").startswith(("You", "This", "A")) or _LINK.search(rest) or ADDRESS.search(rest)
            )
            if is_complete and not _FIRST_PERSON.search(rest):
                return index
    return end


def _mark_personal_signature(lines: Lines, start: int, end: int) -> None:
    for index in range(max(start, 1), end):
        if lines.text[index] == "--" and _mark_delimited(lines, index, end):
            return
    for first, last in reversed(lines.paragraphs(start, end)[-3:]):
        if not _POSTSCRIPT.match(lines.text[first]):
            _mark_contact_block(lines, first, last)
            return


def _mark_delimited(lines: Lines, delimiter: int, end: int) -> bool:
    # "-- " is the standard delimiter; without its space it is as often a divider in the text.
    is_standard = lines.raw[delimiter].rstrip("\r") == "-- "
    end = next((index for index in range(delimiter, end) if _POSTSCRIPT.match(lines.text[index])), end)
    for number, (first, last) in enumerate(lines.paragraphs(delimiter + 1, end)):
        paragraph = lines.text[first:last]
        if is_standard:
            is_own = number > 0 and any(RUN_OF_WORDS.search(line) and _CONVERSING.search(line) for line in paragraph)
        else:
            is_own = bool(RUN_OF_WORDS.search(paragraph[0]) or paragraph[0].endswith("?"))
            is_own = is_own and not paragraph[0].istitle() and not _FOOTER_OPENING.match(paragraph[0])
        if is_own and number == 0:
            return False
        if is_own:
            end = first
            break
    lines.mark(delimiter, end, SIGNATURE)
    return True


def _mark_contact_block(lines: Lines, start: int, end: int) -> None:
    """A name over short lines with a phone number or an address."""
    if end - start < 3:
        return
    start += bool(_SIGN_OFF.match(lines.text[start]))
    block = lines.text[start:end]
    if start == 0 or not 3 <= len(block) <= 12 or not _NAME.match(block[0][:40]):
        return
    is_prose = any(line.endswith(("?", ":")) or _FIRST_PERSON.search(line) or line[0] in "-*" for line in block)
    if not is_prose and any(_PHONE.search(line) or ADDRESS.search(line) for line in block):
        lines.mark(start, end, SIGNATURE)
