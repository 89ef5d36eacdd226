"""hf: and spacy: models, made on the spot."""

import json
import shutil

import pytest

import spanwright
from spanwright import Document, InputError, UsageError

TEXT = "It was Orla Quillon who wrote to the office in Wexby."
# For each word piece, its tag. "Bram" opens an entity with I-, and a word's second piece may say anything.
TAGS = {"Orla": "B-PER", "Quill": "I-PER", "##on": "B-LOC", "Bram": "I-PER", "Wexby": "B-LOC", "O": "B-PER"}


def found(document):
    return [(span.text, span.label) for span in document.spans]


@pytest.fixture(scope="session")
def hub_model(tmp_path_factory):
    """BERT with no layer and room for 40 positions, whose weights are a table of TAGS."""
    import torch
    from transformers import BertConfig, BertForTokenClassification, BertTokenizer

    tags = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *TAGS,
        "it",
        "was",
        "who",
        "wrote",
        "to",
        "the",
        ".",
    ]
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=len(tags),
        num_hidden_layers=0,
        num_attention_heads=1,
        max_position_embeddings=40,
        id2label=dict(enumerate(tags)),
    )
    network = BertForTokenClassification(config).requires_grad_(False)
    rows = torch.eye(len(tags))[[tags.index(TAGS.get(piece, "O")) for piece in pieces]]
    network.bert.embeddings.word_embeddings.weight.copy_(10 * rows)
    network.classifier.weight.copy_(4 * torch.eye(len(tags)))
    folder = tmp_path_factory.mktemp("hub") / "tiny"
    network.save_pretrained(folder)
    BertTokenizer(vocab={piece: id for id, piece in enumerate(pieces)}, do_lower_case=False).save_pretrained(
        folder
    )
    (folder / "README.md").write_text("---\nlanguage: en\n---\n")
    return f"hf:{folder}"


@pytest.fixture(scope="session")
def pipeline(tmp_path_factory):
    import spacy

    language, folder = spacy.blank("en"), tmp_path_factory.mktemp("spacy") / "rules"
    names = {"Orla Quillon": "PER", "Bram": "PER", "Wexby": "LOC"}
    language.add_pipe("entity_ruler").add_patterns(
        [{"pattern": name, "label": label} for name, label in names.items()]
    )
    language.to_disk(folder)
    return f"spacy:{folder}"


@pytest.fixture(params=["hub_model", "pipeline"])
def name(request):
    return request.getfixturevalue(request.param)


def test_a_long_text_is_read_to_its_end_in_whole_words(name):
    text = "😀 Cafe\u0301\r\n" + "It was Orla\u00a0Quillon who wrote to Bram in Wexby " * 450
    expected = [("Orla\u00a0Quillon", "PER"), ("Bram", "PER"), ("Wexby", "LOC")] * 450
    assert found(spanwright.load(name)(text)) == expected


def test_a_name_in_capitals_is_found(hub_model):
    text = "İSTANBUL: ORLA QUILLON WROTE. It was Bram of WEXBY who wrote to the BRAM."
    assert found(spanwright.load(hub_model)(text)) == [
        ("ORLA QUILLON", "PER"),
        ("Bram", "PER"),
        ("WEXBY", "LOC"),
    ]


def test_rules_and_models_for_other_things_read_the_text_as_it_is(hub_model, pipeline, tmp_path):
    assert found(spanwright.load(pipeline)("It was WEXBY.")) == []
    config = shutil.copytree(hub_model.removeprefix("hf:"), tmp_path / "genes") / "config.json"
    config.write_text(config.read_text().replace("-PER", "-GENE"))
    assert found(spanwright.load(f"hf:{config.parent}")("WEXBY Orla-Orla")) == [("Orla", "GENE")] * 2


def test_initials_and_hyphens_do_not_split_a_name(hub_model):
    tagged = spanwright.load(hub_model)(
        "It was O. O. Bram-Orla who wrote to Orla-Wexby, to Orla. Orla wrote."
    )
    assert [each.text for each in tagged.spans] == ["O. O. Bram-Orla", "Orla", "Wexby", "Orla", "Orla"]


def test_labels_are_picked_renamed_and_merged(name):
    assert found(spanwright.load(name, {"PERSON": "NAME"})(TEXT)) == [("Orla Quillon", "NAME")]
    assert spanwright.load(name, {"PER": "NAME", "LOC": "NAME"})(TEXT).spans[1].label == "NAME"
    with pytest.raises(UsageError, match="no label 'LOCC'; did you mean 'LOC'"):
        spanwright.load(name, {"LOCC": "LOC"})


def test_commands_take_it(cli, name, tmp_path):
    gold = tmp_path / "gold.jsonl"
    spanwright.write_documents([Document(TEXT, ((7, 19, "PERSON"), (47, 52, "TOWN")))], gold)
    scores = json.loads(cli("evaluate", name, gold, "--label=PERSON", "--label=LOC=TOWN", "--json").out)
    assert [each["f1"] for each in scores["labels"].values()] == [100, 100]
    assert "[Orla Quillon PER]" in cli("tag", name, gold, "--to=text", "--jobs=2").out
    (tmp_path / "a.txt").write_text(TEXT)
    assert cli("redact", name, tmp_path / "a.txt", "-o", tmp_path / "b.txt").status == 0
    assert (tmp_path / "b.txt").read_text() == TEXT.replace("Orla Quillon", "[PER_1]")
    assert "Orla Quillon" in cli("explain", name, tmp_path / "a.txt").out
    assert cli("tag", name, gold, "-o", f"{name.partition(':')[2]}").status == 2


def test_protect_picks_and_renames_its_labels(cli, pipeline, tmp_path):
    page, marked = tmp_path / "page.html", tmp_path / "marked.html"
    page.write_text(f"<p>{TEXT}</p>")
    assert cli("protect", pipeline, page, "--label=PERSON=TITLE", "-o", marked).status == 0
    assert marked.read_text().count('translate="no"') == 1 and "Orla Quillon</span>" in marked.read_text()


def test_redaction_refuses_a_language_that_it_cannot_read(name):
    with pytest.raises(InputError, match="cannot read"):
        spanwright.redact(name, "原告林望舒诉被告许晚舟买卖合同纠纷一案，本院已审理终结。")


def test_a_mistyped_path_is_never_a_download(tmp_path, monkeypatch):
    monkeypatch.setattr("spanwright.model.outside.hub.load_network", None)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    for name in ("hf:./mine", "hf:mine", "hf:models/mine", "hf:", "owner/mine", "spacy:mine", "mine.toml"):
        with pytest.raises(UsageError):
            spanwright.load(name)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}, "code of its own"),
        ({"architectures": ["BertForMaskedLM"]}, "not a token-classification model"),
        ({"id2label": {str(n): f"LABEL_{n}" for n in range(5)}}, "no tag O"),
    ],
)
def test_a_hub_model_of_another_kind_is_refused(hub_model, tmp_path, change, cause):
    config = shutil.copytree(hub_model.removeprefix("hf:"), tmp_path / "other") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(UsageError, match=cause):
        spanwright.load(f"hf:{config.parent}")
