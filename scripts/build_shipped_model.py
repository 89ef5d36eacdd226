"""Train the zh-judgments model that ships inside the package. No test file is read."""

from dataclasses import replace
from random import Random

from evaluation_data import data_folder
from zh_judgments import data

import spanwright
from spanwright.knowledge.collection import Knowledge
from spanwright.model.loading import SHIPPED

ABOUT = """
`zh-judgments` finds persons, organisations and places in the judgments of Chinese courts, in simplified
or traditional characters.

It was trained with the recipe of the same name. The labels of the judgments are **model-labelled**, in one
pass: 80 mainland judgments with all three labels, and for persons alone 40 Taiwanese judgments and
excerpts of mainland ones. The other gold is 6,954 sentences of the People's Daily (from
OYE93/Chinese-NLP-Corpus), and sentences and lists with invented names. The raw text is about 3,500
judgments. All were published by courts, and come from copies in the GitHub repositories
IanHongruZhang/Openlaw_tools, caokangx/wenshu-court-data, liuhuanyong/LawCrimeMining,
Ironstarboy/JudicatureAutoLabel, panzovor/LawSummarizor, liuyixin-louis/judgement-document-entity-extraction
and kiangkiangkiang/NLLP. None of these states a licence. The ordinary words are chosen from the dictionary
of jieba (Sun Junyi, MIT licence).

It misses some names. Spanwright's docs/redaction.md gives the measured rate. `make shipped-model` rebuilds
it.
"""

folder = data_folder()
raw = data.raw_judgments(folder)
names = data.plain_names(raw)
words = data.ordinary_words(names)
files = [folder / "zh-judgments" / f"{name}.jsonl" for name in ("train", "dev", "dev-other-cases")]
mainland = list(spanwright.read_documents(files))
taiwan, excerpts = (list(data.labelled(name, raw)) for name in ("taiwan.jsonl", "excerpts.jsonl"))
made = data.made_examples(mainland + excerpts, taiwan, names, words, Random(0))
model = spanwright.train(
    recipe="zh-judgments",
    gold=[mainland, [*taiwan, *excerpts, *data.news(folder), *made]],  # The second speaks only for persons.
    raw=list(raw.values()),
    set={
        "about": ABOUT,
        "simplify_chinese": True,
        "gazetteers": [data.telling_words(words)],
        "learner.max_features": 120_000,
        "training.gold_epochs": 5,
        "training.report": False,
    },
)
# A few masked names run into a number. Cutting words there would halve the speed of tagging.
known = model.knowledge
uncut = Knowledge(known.sources, known.labels, known.renames, folding=known.folding)
replace(model, knowledge=uncut).save(SHIPPED / "zh-judgments")
