"""Train the pl-titles model that ships inside the package. No test file is read.

The teacher and its labels are kept in build/pl-titles, so a second run trains only the student.
"""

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
LABELLING_MINUTES = 6  # By then the teacher has read nearly all sentences in which the CRF suspects a title.
HELD_OUT_EVERY = 6  # The teacher goes without these gold documents, so that students can be judged on them.


def raw_text(data: Path) -> list[spanwright.Document]:
    """The raw text without WikiNEuRal, whose licence is non-commercial."""
    documents = spanwright.read_documents(data / "raw.jsonl.gz")
    return [each for each in documents if not str(each.id).startswith("wikineural")]


def teacher(data: Path) -> Path:
    if not (folder := WORK / "teacher").exists():
        gold = spanwright.read_documents(data / "train.jsonl")
        spanwright.train(
            recipe="pl-titles",
            learner="transformer",
            gold=[each for number, each in enumerate(gold) if number % HELD_OUT_EVERY],
            raw=raw_text(data)[2::3],
            gazetteer={"TITLE": data / "titles.txt"},
            set={"training.report": False, "learner.steps": 1600, "learner.precision": "int8"},
            output=folder,
        )
    return folder


def student(data: Path, output: Path, **options: Any) -> spanwright.Model:
    """Distil the teacher. ``options`` replace those of the shipped model."""
    shipped = {
        "gold": data / "train.jsonl",
        "gazetteer": spanwright.Gazetteer("TITLE", data / "titles.txt", use="training"),
        "set": {"about": ABOUT, "training.report": False},
    }
    return spanwright.distill(
        teacher(data),
        recipe="pl-titles",
        raw=raw_text(data),
        minutes=LABELLING_MINUTES,
        cache=WORK / "teacher.labels",
        output=output,
        **shipped | options,
    )


if __name__ == "__main__":
    student(data_folder() / "pl-titles", SHIPPED / "pl-titles")
