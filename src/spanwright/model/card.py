"""The model card: how a model was made, in counts and scores. It never holds text from a document."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from spanwright.knowledge.source import Declaration

# The fact that names the encoder of a CRF with pretrained vectors.
PRETRAINED = "Pretrained vectors"
# The fact that names the encoder of a transformer.
ENCODER = "Encoder"
# The fact that names a model of other people's, which the files only point to.
OUTSIDE = "Outside model"
_ABOUT_LISTS = """\
They cannot be read out, but whoever has the model can try millions of guesses a second. That finds
every short entry, such as a Chinese name of two or three characters or a common first name and surname,
and any entry that stands in a text or a register that they have. If a list is confidential, give the
model only to those who may see the list. Or train again with raw text and `use = "training"` for that
list (for all lists, `--set gazetteer_defaults.use=training`): it then labels the raw text, and is left
out of the model."""


class Card(BaseModel):
    """How a model was made, and how it scored."""

    model_config = ConfigDict(frozen=True)

    about: str = ""
    language: str | None = None  # an ISO 639 code
    scripts: tuple[str, ...] = ()  # of the training text
    learner: str = "crf"
    strategy: str = ""
    seed: int = 0
    documents: dict[str, int] = {}  # by kind: gold, weak, raw, dev
    facts: dict[str, str] = {}  # that only some kinds of model have, such as the encoder
    scored_on: str = ""
    # F1 in per cent, by system and then by label, with "all labels" for the micro average.
    scores: dict[str, dict[str, float]] = {}
    speeds: dict[str, int] = {}  # characters a second on that text, by system


def render_card(
    card: Card, labels: Sequence[str], sources: Sequence[Declaration], lists: Sequence[str]
) -> str:
    """Write the card as Markdown. ``lists`` names the gazetteers in the model and in any model inside it."""
    counts = ", ".join(f"{count:,} {kind}" for kind, count in card.documents.items() if count)
    lines = ["# Spanwright model", ""]
    if card.about:
        lines += [card.about.strip(), ""]
    lines += [
        f"- Labels: {', '.join(map(_escaped, labels))}",
        *([f"- Language: {_escaped(card.language)}"] if card.language else []),
        f"- Learner: {card.learner}; strategy: {card.strategy}; seed: {card.seed}",
        f"- Documents: {counts}",
        *(f"- {name}: {_escaped(fact)}" for name, fact in card.facts.items()),
        "",
        "Tag with `spanwright tag FOLDER INPUT`, or `spanwright.load(FOLDER)` in Python.",
    ]
    if card.scores:
        columns = list(next(iter(card.scores.values())))
        lines += ["", "## Scores", "", f"Exact-span F1 on {card.scored_on}.", ""]
        lines += [_row(["", *columns]), _row(["---"] * (len(columns) + 1))]
        lines += [
            _row([name, *(f"{row[label]:.1f}" for label in columns)]) for name, row in card.scores.items()
        ]
    if card.speeds:
        speeds = "; ".join(f"{name} {speed:,}" for name, speed in card.speeds.items())
        lines += ["", f"Characters a second on one core, in one run: {speeds}."]
    if sources:
        lines += ["", "## Knowledge that the model carries", "", _row(["source", "labels", "what it is"])]
        lines.append(_row(["---"] * 3))
        lines += [
            _row(
                [
                    each.name,
                    ", ".join([*each.labels, *(f"not {label}" for label in each.excludes)]),
                    each.carries or "pattern rule",
                ]
            )
            for each in sources
        ]
    lines += [
        "",
        "## What the files hold",
        "",
        "Weights of hashed features, short hashes of the gold mentions, and the knowledge above. There is",
        "no vocabulary and no text from any document. Patterns are stored as they were written. Hashes are",
        "not encryption: someone who has the model can test whether it, or a gazetteer, knows a given name.",
    ]
    if lists:
        lines += [
            "",
            f"**This model carries these lists: {', '.join(map(_escaped, dict.fromkeys(lists)))}.**",
            _ABOUT_LISTS,
        ]
    if PRETRAINED in card.facts:
        lines += [
            "",
            f"Beside these is a table made from the vectors of {_escaped(card.facts[PRETRAINED])},",
            "with hashes of its published word pieces. Its makers' licence applies to that table.",
        ]
    if OUTSIDE in card.facts:
        lines += [
            "",
            f"{_escaped(card.facts[OUTSIDE])} is not in these files. They hold its name or path, and it is",
            "opened from there whenever this model is loaded.",
        ]
    if ENCODER in card.facts:
        lines += [
            "",
            "Beside these are the fine-tuned encoder, under its makers' licence, and its published",
            "vocabulary. A network of that size can memorise names, so guard it as you do its training text.",
        ]
    return "\n".join(lines) + "\n"


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(map(_escaped, cells)) + " |"


def _escaped(text: str) -> str:
    return "".join(
        f"\\{character}" if character in "\\|<[*`" else character for character in " ".join(text.split())
    )
