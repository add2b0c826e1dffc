"""The public archives behind the `threads` corpus, read under the ids that its labels use."""

import hashlib
import html
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from sa_hf.corpora.bc3 import read_bc3
from sa_hf.corpora.builder import strict_job
from sa_hf.readers import github, mail, stackexchange
from sa_hf.readers.decoding import decode
from sa_hf.readers.markup import html_to_text
from sa_hf.readers.records import read_records
from sa_hf.readers.sources import Source
from sa_hf.readers.xmlfile import read_elements
from sa_hf.thread import Comment, Thread, with_title


def post_key(source: str, thread: Any, comment: Any) -> tuple[str, str]:
    """A mail's id is enough to find it, however its thread was cut."""
    return "" if source == "r_lists" else thread, comment


def read_source(source: str, files: list[Source]) -> Iterator[Thread]:
    """The threads in those of `files` that belong to `source`."""
    return _READERS[source]([file for file in files if belongs(file.inner_name, source)])


def read_posts(source: str, files: list[Source]) -> dict[tuple[str, str], tuple[str | None, str]]:
    """`post_key` -> (title, text)."""
    return {
        post_key(source, thread["id"], comment["id"]): (thread.get("title"), comment["text"])
        for thread in read_source(source, files)
        for comment in thread["comments"]
    }


def belongs(path: PurePath, source: str) -> bool:
    return any(map(path.match, LAYOUTS[source][0]))


def _mail(files: list[Source]) -> Iterator[Thread]:
    def digest(identity: str | None) -> str | None:
        return identity and hashlib.sha1(f"<{identity}>".encode(), usedforsecurity=False).hexdigest()[:12]

    for thread in mail.read(files, strict_job()):
        for comment in thread["comments"]:
            comment["id"], comment["reply_to"] = digest(comment["id"]), digest(comment.get("reply_to"))
        yield thread


def _github(files: list[Source]) -> Iterator[Thread]:
    for thread in github.read(files, strict_job()):
        yield thread | {"id": f"rust/{str(thread['id']).partition('#')[2]}"}


def _stack_exchange(files: list[Source]) -> Iterator[Thread]:
    return stackexchange.read(files, strict_job())


def _discourse_pages(files: list[Source]) -> Iterator[Thread]:
    for file in files:
        page = LexborHTMLParser(decode(file.read()))
        comments: list[Comment] = [
            {"id": post.id, "author": _text_at(post, ".creator"), "text": html_to_text(body.html or "")}
            for post in page.css(".crawler-post[id]")
            for body in post.css("div.post")
        ]
        yield {"id": f"redash/{file.inner_name.stem}", "title": _text_at(page, "#topic-title h1"), "comments": comments}


def _text_at(node: Any, selector: str) -> str | None:
    return next((match.text().strip() for match in node.css(selector)), None)


def _semeval(files: list[Source]) -> Iterator[Thread]:
    """The 2015 files nest comments in a Question; the 2016 ones put them beside a RelQuestion in a Thread."""
    for file in files:
        for element in read_elements(file, {"Question", "Thread"}):
            question = next(element.iter("RelQuestion"), element)
            identity = question.get("QID") or question.get("RELQ_ID")
            title, body = (question.findtext(name) or question.findtext(f"Rel{name}") for name in ("QSubject", "QBody"))
            asker = question.get("QUSERID") or question.get("RELQ_USERID")
            comments: list[Comment] = [{"id": identity, "author": asker, "text": with_title(title, _forum_text(body))}]
            comments += [
                {
                    "id": comment.get("CID") or comment.get("RELC_ID"),
                    "author": comment.get("CUSERID") or comment.get("RELC_USERID"),
                    "text": _forum_text(comment.findtext("CBody") or comment.findtext("RelCText")),
                }
                for comment in (*element.iter("Comment"), *element.iter("RelComment"))
            ]
            yield {"id": f"{file.inner_name.stem}/{identity}", "title": title, "comments": comments}


def _forum_text(body: str | None) -> str:
    return html_to_text((body or "").replace("\n", "<br>"))


def _wikitactics(files: list[Source]) -> Iterator[Thread]:
    for _, dispute in read_records(files, strict_job()):
        comments: list[Comment] = [
            {"id": str(index), "author": utterance.get("username"), "text": html.unescape(utterance["text"])}
            for index, utterance in enumerate(dispute["utterances"])
        ]
        yield {"id": dispute["conv_id"], "comments": comments}


def _bc3(files: list[Source]) -> Iterator[Thread]:
    for thread in (thread for file in files for thread in read_bc3(file)):
        comments: list[Comment] = [
            {"id": each["id"], "text": "\n".join(each["sentences"])} for each in thread["comments"]
        ]
        yield {"id": thread["id"], "title": thread["title"], "comments": comments}


_READERS: dict[str, Callable[[list[Source]], Iterator[Thread]]] = {
    "qatar_living": _semeval,
    "stack_exchange": _stack_exchange,
    "discourse_redash": _discourse_pages,
    "github_rust": _github,
    "r_lists": _mail,
    "wikipedia_talk": _wikitactics,
    "bc3": _bc3,
}
# For each source: the ends of its files' paths, and the archives that may hold them.
LAYOUTS = {
    "qatar_living": (("CQA-QL-*.xml", "SemEval2016-*.xml"), ("qatar_living",)),
    "stack_exchange": (("*/Posts.xml", "*/Comments.xml"), ("stackexchange",)),
    "discourse_redash": (("t/*/*.html",), ("discourse_redash",)),
    "github_rust": (("items/*.json",), ("github_rust",)),
    "r_lists": (
        ("r-help/*.txt", "r-devel/*.txt", "r-package-devel/*.txt"),
        ("r-help", "r-devel", "r-package-devel"),
    ),
    "wikipedia_talk": (("wikitactics.json",), ("wikitactics",)),
    "bc3": (("corpus.xml",), ("bc3",)),
}
