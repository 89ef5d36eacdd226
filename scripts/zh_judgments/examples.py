"""Labelled examples made from the gold: other names, other layouts, lists, and fragments with no name."""

from collections.abc import Callable, Iterator, Sequence
from random import Random

import regex

from spanwright import Document, Span
from zh_judgments.names import Names

_MASKED = regex.compile(r"[某×*＊○XxＸ\d]")
_SENTENCE = regex.compile(r"[^。；\n]+[。；]?")
_TAIWANESE_ROLE = regex.compile(
    "被?上訴人|[原被]告|(?:訴訟|法定|複)代理人|參加人|審判長法官|法官|書記官|上列|以上"
)
_LONGEST_SENTENCE = 90
NICKNAME_SENTENCES = (
    "是一个叫“{}”的男子给的",
    "向“{}”购买",
    "伙同“{}”、“{}”等人",
    "一名自称“{}”的人",
    "交给了“{}”",
    "大家都叫他“{}”",
    "其朋友“{}”打来电话",
    "受“{}”指使",
    "“{}”让其帮忙",
    "与“{}”联系后",
    "从“{}”处取得",
    "“{}”（身份不明）",
)
QUOTING_SENTENCES = ("标有“{}”字样", "购买了“{}”一盒", "名称为“{}”", "所谓“{}”是指", "“{}”牌", "以“{}”为由")
LIST_SENTENCES = (
    "{}等人",
    "被害人{}",
    "向{}借款",
    "债权人为{}",
    "{}的证言",
    "由翻译{}",
    "同行的{}已被抓获",
    "{}",
)
HONG_KONG_SENTENCES = (
    "{}先生，由法律援助署委派的律師行延聘，代表被告人",
    "{}女士，為外聘大律師",
    "原告人：由律師行轉聘{}大律師代表",
    "律政司高級檢控官{}代表答辯人",
    "香港特別行政區 訴 {}",
    "事主{}於案發當日",
    "控方第一證人{}",
    "第二被告人{}親自應訊",
)
WORD_LIST_SENTENCES = ("{}等物品", "种有{}", "包括{}", "损失有{}", "{}")


def joined(parts: Sequence[str | tuple[str]]) -> Document:
    """Join strings into a document in which each one that is in a tuple is a person."""
    text, spans = "", []
    for part in parts:
        if isinstance(part, tuple):
            spans.append(Span(len(text), len(text) + len(part[0]), "PERSON", part[0]))
        text += part[0] if isinstance(part, tuple) else part
    return Document(text, tuple(spans))


def excerpt(document: Document, start: int, end: int) -> Document:
    """Cut out a range with its persons."""
    spans = tuple(
        span._replace(start=span.start - start, end=span.end - start)
        for span in document.spans
        if span.label == "PERSON" and start <= span.start and span.end <= end
    )
    return Document(document.text[start:end], spans)


def rewritten(
    document: Document, name: Callable[[str], str], between: Callable[[str], str] = str
) -> Document:
    """Change each person's name, and the text between them."""
    parts: list[str | tuple[str]] = []
    done = 0
    for span in document.spans:
        parts += [between(document.text[done : span.start]), (name(span.text),)]
        done = span.end
    return joined([*parts, between(document.text[done:])])


def with_other_names(gold: Sequence[Document], names: Names, count: int, random: Random) -> list[Document]:
    """Draw sentences, and put names of every origin in place of theirs."""
    sentences = [
        excerpt(document, *match.span())
        for document in gold
        for match in _SENTENCE.finditer(document.text)
        if len(match[0]) <= _LONGEST_SENTENCE
    ]
    named = [each for each in sentences if each.spans and all(len(span.text) > 1 for span in each.spans)]
    return [rewritten(each, lambda _: names.any()) for each in random.choices(named, k=count)]


def taiwanese_layouts(gold: Sequence[Document], names: Names, random: Random) -> Iterator[Document]:
    """Yield each header and signature with other names: run together, and in lines as courts print them."""

    def name(old: str) -> str:
        return old if _MASKED.search(old) else names.taiwanese()

    def in_lines(text: str) -> str:
        padding = random.choice(["", "　", "　　　", " "])
        lines = _TAIWANESE_ROLE.sub(lambda role: f"\n{padding.join(role[0])}　", text)
        return lines if text else "\n　　　　　　"

    for document in gold:
        officers = [span for span in document.spans if span.role == "court"]
        head = excerpt(document, 0, document.text.index("，"))
        signature = excerpt(document, officers[0].start - 25, officers[-1].end + 4)
        for part in (head, head, head, signature):
            yield rewritten(part, name)
        for part in (head, signature):
            yield rewritten(part, name, in_lines)


def lists(names: Names, words: Sequence[str], count: int, random: Random) -> Iterator[Document]:
    """Yield names in lists, tables and quotation marks and alone, and ordinary words in the same places."""

    def filled(sentence: str, part: Callable[[], list[str | tuple[str]]]) -> Document:
        first, *rest = sentence.split("{}")
        return joined([first, *(each for piece in rest for each in (*part(), piece))])

    def several(item: Callable[[], str | tuple[str]]) -> list[str | tuple[str]]:
        joiners = ["、"] * random.randrange(3) + random.choice([[], ["、"], ["和"], ["及"]])
        return [item(), *(each for joiner in joiners for each in (joiner, item()))]

    def word() -> str:
        return random.choice(words)

    def table() -> Document:
        gap = random.choice([" ", "\t", "　", ",", "|"])
        parts: list[str | tuple[str]] = [
            gap.join(["序号", random.choice(["姓名", "被害人", "债权人"]), "金额"])
        ]
        for row in range(1, random.randrange(3, 7)):
            parts += [f"\n{row}{gap}", (names.han(),), f"{gap}{random.randrange(1, 900) * 100}"]
        return joined(parts)

    for number in range(count):
        yield filled(random.choice(LIST_SENTENCES), lambda: several(lambda: (names.any(),)))
        yield filled(random.choice(WORD_LIST_SENTENCES), lambda: several(word))
        yield filled(random.choice(QUOTING_SENTENCES), lambda: [word()])
        yield from (joined([(names.han(),)]), joined([word()]), joined([word()]))
        if number % 2 == 0:
            yield filled(random.choice(NICKNAME_SENTENCES), lambda: [(names.nickname(),)])
        if number % 8 == 0:
            yield table()
            yield filled(random.choice(HONG_KONG_SENTENCES), lambda: [(names.han(),)])


def nameless_fragments(gold: Sequence[Document], count: int, random: Random) -> list[Document]:
    """Draw short clauses that touch no entity, as a heading or a cell would stand."""
    clauses = {
        match[0]
        for document in gold
        for match in regex.finditer(r"(?<!\w)\p{Han}{2,8}(?!\w)", document.text)
        if not any(span.start < match.end() and match.start() < span.end for span in document.spans)
    }
    return [Document(text) for text in random.sample(sorted(clauses), min(count, len(clauses)))]
