"""A tiny model of each kind."""

from pathlib import Path
from string import ascii_letters

from transformers import BertConfig, BertModel, BertTokenizer

import spanwright
from spanwright import Document, Span

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
QUICK = {"training.report": False, "learner.crf.max_features": 400}
TINY_LSTM = {
    "training.rounds": 0,
    **{f"learner.lstm.{key}": 8 for key in ("embedding_size", "hidden_size", "dense_size", "batch_size")},
    "learner.lstm.epochs": 3,
    "learner.lstm.epoch_steps": 60,
}
ENGLISH = (
    "Ada Thorne, her master, took the ship “Silver Gannet” past the Harbour Office.\r\n"
    "Later the tanker Marram, the BLUE HERON and Bramble Two met Thorne and Zoë O’Dell at Berth 12.\n\n"
    "Pilot Émile Roux\u00a0boarded the MV Grey\nWagtail (GW); the GW and the vessel Ｏｓｐｒｅｙ sailed."
)
POLISH = [
    "Anna Wrona grała w filmie „Biała droga” przez rok.",
    "Wczoraj Jan Kruk pisał o powieści „Stara rzeka”, ale krótko.",
    "W domu czekała Ewa Sroka. Potem w filmie „Złota wieża” padał deszcz.",
    "Piotr Sowa nie zna „Ostatniej zimy” ani wyspy.",
]
CHINESE = "被告：许望舒，男。案外人陆青禾、云溪市听雨茶业有限公司称，许望舒住云溪市白石镇。\n审判长　　顾　川"


def marked(text, **names):
    spans = [
        Span(start, start + len(name), label, name)
        for label, of_label in names.items()
        for name in of_label
        for start in range(len(text))
        if text.startswith(name, start)
    ]
    return Document(text, tuple(sorted(spans)))


def make_models():
    """Train each kind of model. Give its name, a text that it has not seen, and its spans there."""
    spanwright.train("project", output="crf", set=QUICK | {"names.model": "names"})
    spanwright.train(EXAMPLES / "harbour", output="lstm", learner="aux-lstm", set=QUICK | TINY_LSTM)
    titles = ["Biała droga", "Stara rzeka", "Złota wieża", "Ostatniej zimy"]
    Path("titles.txt").write_text("Biała droga\nOstatnia zima\nDługa wyspa\n", "utf-8")
    spanwright.train(
        recipe="pl-titles",
        gold=[marked(text, TITLE=titles) for text in POLISH],
        gazetteer="TITLE=titles.txt",
        output="polish",
        set=QUICK | {"features.morphology": True, "features.noun_groups": True},
    )
    people = ["林晚舟", "欧阳砚", "霍景行", "邵一禾", "沈　砚", "唐听澜"]
    judgment = marked((EXAMPLES / "judgment.txt").read_text("utf-8"), PERSON=people)
    spanwright.train(recipe="zh-judgments", gold=[judgment], output="chinese", set=QUICK)
    polish = "O „Długiej wyspie” i filmie Cicha woda mówiła Maria Czajka. Zna też Białą drogę i „Nowy dom”."
    make_transformers()
    make_pretrained()
    spanwright.load("crf").save("one-file.zip")
    english = ("crf", "lstm", "transformer", "cascade", "pretrained", "one-file.zip")
    texts = dict.fromkeys(english, ENGLISH) | {"polish": polish, "chinese": CHINESE}
    return {
        name: {"text": text, "spans": [*map(Span.to_dict, spanwright.load(name)(text, threshold=0.02).spans)]}
        for name, text in texts.items()
    }


def make_transformers():
    """On an encoder with random weights that reads letters. In float32, which is alike on all processors."""
    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *ascii_letters,
        *(f"##{each}" for each in ascii_letters),
    ]
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained("encoder")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(pieces), **sizes, max_position_embeddings=64)).save_pretrained(
        "encoder"
    )
    keys = {
        "encoder": "encoder",
        "steps": 100,
        "learning_rate": 0.02,
        "crf_share": 0.5,
        "precision": "float32",
    }
    tiny = QUICK | {f"learner.transformer.{key}": value for key, value in keys.items()}
    spanwright.train(EXAMPLES / "harbour", output="transformer", learner="transformer", set=tiny)
    spanwright.cascade("names", "transformer", raw=Document(ENGLISH), share=0.5, output="cascade")


def make_pretrained():
    """On the encoder of `make_transformers`."""
    spanwright.train(EXAMPLES / "harbour", output="pretrained", pretrained=Path("encoder"), set=QUICK)
