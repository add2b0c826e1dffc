"""A comment's lines and the kind of each, which the zone rules fill in."""

import re
from itertools import groupby

SENTENCE, QUOTE, CODE, SIGNATURE = "sentence", "quote", "code", "signature"
UNSPOKEN = (QUOTE, CODE, SIGNATURE)

# Rules see only the ends of a very long line, which bounds every pattern's work.
_VISIBLE = 150

ADDRESS = re.compile(r"\w(?:@|\s@\s)[\w-]+\.\w|<[\w.+-]+ (?:at|using) [\w.-]+>")
DIVIDER = re.compile(r"([-_=*~#.+]) ?(?:[-_=*~#.+] ?){3,}$")
RUN_OF_WORDS = re.compile(r"(?<!\S)[^\W\d_][a-z']*,?(?: [^\W\d_][a-z']*,?){3} [^\W\d_]")
_FILLED = re.compile(b"\x01+")


class Lines:
    def __init__(self, text: str) -> None:
        self.raw = text.split("\n")
        self.text = [
            line if len(line) <= 2 * _VISIBLE else f"{line[:_VISIBLE]} {line[-_VISIBLE:]}"
            for line in map(str.strip, self.raw)
        ]
        self.kinds = [SENTENCE] * len(self.raw)
        self._filled = bytes(map(bool, self.text))

    def __len__(self) -> int:
        return len(self.raw)

    def mark(self, start: int, end: int, kind: str) -> None:
        self.kinds[start:end] = [kind] * (end - start)

    def is_own(self, index: int) -> bool:
        """Whether there is such a line, with text that no rule has claimed."""
        return 0 <= index < len(self.raw) and self.kinds[index] == SENTENCE and bool(self.text[index])

    def runs(self) -> list[tuple[int, int, str]]:
        """The (start, end, kind) of each run of lines of one kind."""
        runs, start = [], 0
        for kind, run in groupby(self.kinds):
            runs.append((start, start := start + len(list(run)), kind))
        return runs

    def paragraphs(self, start: int, end: int) -> list[tuple[int, int]]:
        """The (start, end) of each run of non-blank lines in a range."""
        return [match.span() for match in _FILLED.finditer(self._filled, start, end)]

    def own_paragraphs(self) -> list[tuple[int, int]]:
        return [each for start, end, kind in self.runs() if kind == SENTENCE for each in self.paragraphs(start, end)]
