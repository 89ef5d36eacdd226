"""Train the pl-titles model that ships inside the package. No test file is read.

The teacher and its labels are kept in build/pl-titles, so a second run trains only the student.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evaluation_data import data_folder

import spanwright
from spanwright.model.loading import SHIPPED

ABOUT = """
`pl-titles` finds the titles of works and periodicals in Polish: in quotation marks, in italics or bare. It
needs the extra `[polish]`, and downloads nothing.

It is a CRF with the recipe of the same name, and the student of a transformer that labelled raw text for it.
It holds none of that encoder's weights.

| data | by | licence |
|---|---|---|
| gold: 600 documents of KPWr 1.2.7 | Wrocław University of Technology | CC BY 3.0 |
| raw text: the million-word part of the National Corpus of Polish | the NKJP consortium | CC BY 3.0 PL |
| raw text: PolEval 2018 | the organisers of PolEval | none stated |
| raw text: PoQuAD | its authors, from the Polish Wikipedia | CC BY-SA |
| 52,557 titles, for training only: not carried | public film, chart and book lists | mostly none stated |
| the teacher's encoder: FacebookAI/xlm-roberta-base | Facebook AI | MIT |

It misses some titles, and marks some other names. Spanwright's docs/titles.md gives the measured rates.
`make titles-model` rebuilds it.
"""

WORK = Path(__file__).parents[1] / "build" / "pl-titles"
LABELLING_MINUTES = 17  # By then the teacher finds few new titles: the last five add two in a hundred.


def raw_text(data: Path) -> list[spanwright.Document]:
    """The raw text without WikiNEuRal, whose licence is non-commercial."""
    documents = spanwright.read_documents(data / "raw.jsonl.gz")
    return [each for each in documents if not str(each.id).startswith("wikineural")]


def teacher(data: Path) -> Path:
    if not (folder := WORK / "teacher").exists():
        spanwright.train(
            recipe="pl-titles",
            learner="transformer",
            gold=data / "train.jsonl",
            raw=raw_text(data),
            gazetteer={"TITLE": data / "titles.txt"},
            set={"training.report": False},
            output=folder,
        )
    return folder


def student(data: Path, output: Path, changes: Mapping[str, Any] | None = None) -> spanwright.Model:
    """Distil the teacher. ``changes`` are keys of the project file, for comparisons."""
    # The defaults of these two suit a few hundred entities, and the teacher finds thousands.
    tuned = {"learner.learning_rate": 0.015, "training.hard_italic_copies": True}
    settings = {"about": ABOUT, "training.report": False, **tuned, **(changes or {})}
    return spanwright.distill(
        teacher(data),
        recipe="pl-titles",
        gold=data / "train.jsonl",
        raw=raw_text(data),
        gazetteer=spanwright.Gazetteer("TITLE", data / "titles.txt", use="training"),
        minutes=LABELLING_MINUTES,
        cache=WORK / "teacher.labels",
        set=settings,
        output=output,
    )


if __name__ == "__main__":
    student(data_folder() / "pl-titles", SHIPPED / "pl-titles")
