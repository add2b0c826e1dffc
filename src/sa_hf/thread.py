"""The thread format, which every reader yields and every model takes."""

from collections.abc import Mapping
from typing import Any, NamedTuple, NotRequired, TypedDict

from sa_hf.errors import InputError

ACTS = ("Statement", "Question", "Response", "Suggestion", "Polite")
OTHER = "Other"
LABELS = (*ACTS, OTHER)

MAX_COMMENT_CHARACTERS = 20_000_000
_EXAMPLE = '{"comments": [{"text": "Which bank is best?"}]}'


class Comment(TypedDict, total=False):
    id: str | None
    author: str | None
    date: str | None
    origin: str | None
    reply_to: str | None
    text: str
    sentences: list[str]
    acts: list[str | None]
    kinds: list[str]  # Where `sentences` were read from our own rows, and some are quotes or the like.


class Thread(TypedDict):
    id: NotRequired[str | None]
    title: NotRequired[str | None]
    source: NotRequired[str | None]
    comments: list[Comment]


class Link(NamedTuple):
    """How a comment is tied to the rest of its thread. None is not known."""

    parent: int | None  # The index of the earlier comment that it replies to.
    author: int | None  # Any number that is the same for one author's comments.


NO_LINK = Link(None, None)


def links_of(thread: Thread) -> list[Link]:
    index_of_id: dict[str, int] = {}
    authors: dict[str, int] = {}
    links = []
    for index, comment in enumerate(thread["comments"]):
        parent, author = comment.get("reply_to"), comment.get("author")
        links.append(
            Link(
                None if parent is None else index_of_id.get(str(parent)),
                None if author in (None, "") else authors.setdefault(str(author), index),
            )
        )
        index_of_id[str(index + 1 if comment.get("id") is None else comment["id"])] = index
    return links


def as_thread(value: Any, place: str) -> Thread:
    """Check a thread, or wrap a bare string as one. Errors start with `place`."""
    if isinstance(value, str):
        value = {"comments": [{"text": value}]}
    if not isinstance(value, Mapping):
        raise InputError(f"{place}: expected a string or a thread like {_EXAMPLE}, not {_kind(value)}")
    if not isinstance(value.get("comments"), list | tuple):
        raise InputError(f'{place}: a thread needs a "comments" list, as in {_EXAMPLE}')
    for number, comment in enumerate(value["comments"], 1):
        if problem := _comment_problem(comment):
            raise InputError(f"{place}, comment {number}: {problem}")
    return value  # type: ignore[return-value]


def _comment_problem(comment: Any) -> str | None:
    if not isinstance(comment, Mapping):
        return f'expected an object like {{"text": "Hello."}}, not {_kind(comment)}'
    # Arrow tables fill absent keys with null, so null counts as absent.
    text, sentences, acts = comment.get("text"), comment.get("sentences"), comment.get("acts")
    if sentences is None:
        if not isinstance(text, str):
            return 'it needs "text", a string, or "sentences", a list of strings'
        size = len(text)
    elif not isinstance(sentences, list | tuple) or not all(isinstance(item, str) for item in sentences):
        return '"sentences" must be a list of strings'
    elif acts is not None and not isinstance(acts, list | tuple):
        return f'"acts" must be a list, not {_kind(acts)}'
    elif acts is not None and len(acts) != len(sentences):
        return f"it has {len(sentences)} sentences but {len(acts)} acts"
    else:
        size = sum(map(len, sentences))
    if size > MAX_COMMENT_CHARACTERS:
        return f"it has {size:,} characters; the limit is {MAX_COMMENT_CHARACTERS:,}"
    return None


def _kind(value: Any) -> str:
    return "null" if value is None else type(value).__name__


def with_title(title: str | None, body: str | None) -> str:
    """The text of an opening comment: on forums the question is often in the title alone."""
    return "\n\n".join(part for part in (title, body) if part)
