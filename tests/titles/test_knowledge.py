import gzip
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import spanwright
from spanwright.errors import InputError, SpanwrightWarning, UsageError
from spanwright.knowledge.gazetteers.exact import GazetteerSettings
from spanwright.knowledge.gazetteers.weighted import WeightedGazetteer
from spanwright.knowledge.linguistic import clusters, noun_groups, pos_tagger, spacy_pipelines
from spanwright.knowledge.linguistic.analyser import Analyser
from spanwright.knowledge.linguistic.morphology import Morphology
from spanwright.knowledge.linguistic.orthography import Orthography
from spanwright.knowledge.linguistic.punctuation import quotations
from spanwright.knowledge.wordnet.source import WordNet, WordNetSettings
from spanwright.languages.pl import noun_groups as polish_groups
from spanwright.languages.pl.morfeusz import morfeusz
from spanwright.text import caches
from spanwright.text.tokens import tokenize

QUICK = {"training.report": False, "training.document_pass": False, "training.rounds": 0}
LMF = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "http://globalwordnet.github.io/schemas/WN-LMF-1.1.dtd">
<LexicalResource xmlns:dc="https://globalwordnet.github.io/schemas/dc/">
<Lexicon id="t" label="Test" language="pl" email="a@example.org" license="none" version="1">
{}
<Synset id="s1" ili="" partOfSpeech="n"><SynsetRelation relType="hypernym" target="s3"/></Synset>
<Synset id="s2" ili="i2" partOfSpeech="n"><SynsetRelation relType="hypernym" target="s3"/></Synset>
<Synset id="s3" ili="" partOfSpeech="n"/>
</Lexicon></LexicalResource>""".format(
    "\n".join(
        f'<LexicalEntry id="{word}"><Lemma writtenForm="{word}" partOfSpeech="n"/>'
        f'<Sense id="{word}1" synset="{synset}"/></LexicalEntry>'
        for word, synset in (("film", "s1"), ("obraz", "s1"), ("powieść", "s2"))
    )
)


def values(source, text):
    """Each attribute's name, with its value for each token."""
    columns = source.read(tokenize(text)).attributes
    return {
        each.name: column.tolist()
        for each, column in zip(source.declaration.attributes, columns, strict=True)
    }


def gazetteer(entries, raw=(), **settings):
    settings = GazetteerSettings(entries=entries, label="TITLE", **settings)
    source = WeightedGazetteer.build(settings, Analyser("morfeusz"), [tokenize(text) for text in raw])
    return lambda text: [text[start:end] for start, end, _ in source.read(tokenize(text)).matches]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('„A b”, »C« i "D", «E»', ["A b", "C", "D", "E"]),
        ('„A" i ”B” oraz “C” i " D " lub „ E „', ["A", "B", "C", "D", "E"]),
        ("他读《甲乙》，说：“好。”她读《丙》", ["甲乙", "好。", "丙"]),
        ('("A") i "Sztuka "B" na wsi"', ["A", 'Sztuka "B" na wsi', "B"]),
        ('‘Tom’s book’ and 5" more', ["Tom’s book"]),
        ("„bez końca\n\nale „A”", ["A"]),
        ('"" "', []),
    ],
)
def test_quotation_marks_are_paired(text, expected):
    tokens = tokenize(text)
    assert [
        text[tokens.starts[first] : tokens.ends[end - 1]] for first, end in quotations(tokens)
    ] == expected


def test_orthography():
    found = values(Orthography(), "eBook Kot kot2 !")
    assert found["starts with upper case"] == [0, 1, 0, 0]
    assert found["has upper case"] == [1, 1, 0, 0]
    assert found["has digit"] == [0, 0, 1, 0]
    assert found["starts with symbol"] == [0, 0, 0, 1]
    assert found["prefix-3"][1] == found["prefix-3"][2] != found["prefix-3"][0]
    assert found["suffix-2"][1] != found["suffix-2"][2]


def test_morphology_gives_lemma_case_and_agreement():
    source = Morphology(Analyser("morfeusz"), ["lemma", "case", "number", "agreement"])
    found = values(source, "zielonym dzwonem noc . Nocą dzwony")
    assert found["lemma"][2] == found["lemma"][4] != found["lemma"][1] == found["lemma"][5]
    assert found["case"][1] == found["case"][4] != found["case"][2]
    assert found["number"][1] == found["number"][2] != found["number"][5]
    assert found["agreement"] == [0, 2, 1, 0, 0, 1]  # none, agrees, differs


def test_noun_groups_show_where_a_title_can_end():
    ties = noun_groups.NounGroups(Analyser("morfeusz")).ties(tokenize("Ostatnią zimą króla na wyspie zagrał"))
    assert ties.tolist() == [
        *(polish_groups.UNTIED, polish_groups.AGREES, polish_groups.IS_GENITIVE),
        *(polish_groups.IS_LINK, polish_groups.FOLLOWS_LINK, polish_groups.UNTIED),
    ]


def test_a_gazetteer_inflects():
    find = gazetteer(("Noc listopadowa", "Wesele", "Władca pierścieni", "Lalka"), inflect=True)
    text = "Między Nocą listopadową a Weselem, o Władcy Pierścieni."
    assert find(text) == ["Nocą listopadową", "Weselem", "Władcy Pierścieni"]
    assert find("nocą listopadową, Władca pierścienia, Lalkom, Noc\n\nlistopadowa") == []


def test_ordinary_words_are_labels_only_where_they_stand_out():
    raw = ["Ona ma dom. Dom stoi, a ona śpi w Warszawie.", "Grał w „Cichej wodzie” i „Domu nad rzeką”."] * 5
    entries = ("Ona", "Dom", "Warszawa", "Cicha woda", "Dom nad rzeką")
    text = "Ona wie. Dom w Warszawie. Film „Ona” oraz Cicha woda."
    assert len(gazetteer(entries, raw, inflect=True)(text)) == 5
    assert gazetteer(entries, raw, inflect=True, weigh=True)(text) == ["Ona", "Cicha woda"]


def test_a_list_that_is_weighed_by_quotes_needs_no_raw_text():
    find = gazetteer(("Ona", "Warszawa", "Dom nad rzeką"), weigh="quotes")
    assert find("Ona zna „Ona”, bo Warszawa gra Dom nad rzeką.") == ["Ona", "Dom nad rzeką"]


def test_where_names_are_not_quoted_a_capital_in_mid_sentence_stands_out():
    raw = ["An apple a day. He left Orbix for an apple farm, and Orbix sued."] * 3
    find = gazetteer(("Apple", "Orbix"), raw, weigh=True)
    assert find("Apple pie is good. Orbix bought Apple.") == ["Orbix", "Apple"]


def test_each_form_is_described_once_and_memory_is_bounded(monkeypatch):
    asked = []
    table = caches.FormTable(lambda form: asked.append(form) or [len(form)], 1)
    assert table(tokenize("ala ma ala")).ravel().tolist() == [3, 2, 3]
    assert table(tokenize("ma kota")).ravel().tolist() == [2, 4]
    assert asked == ["ala", "ma", "kota"]
    monkeypatch.setattr(caches, "_MOST_FORMS", 2)
    assert table(tokenize("kota ma")).ravel().tolist() == [4, 2]
    assert asked[3:] == ["kota", "ma"]


@pytest.fixture(params=["tab", "lmf", "lmf.gz", "installed"])
def wordnet(request, tmp_path, monkeypatch):
    if request.param == "tab":
        lines = "# Test\n01-v=film\n01-n=film\n01-n=obraz\n02-n=powieść\n"
        (tmp_path / "a.tab").write_text(lines.replace("=", "\tpol:lemma\t"), "utf-8-sig")
        (tmp_path / "b.tsv").write_text("01-n\t03-n\r\n02-n\t03-n\r\n")
        (tmp_path / "LICENSE").write_text("Free.")
        return WordNetSettings(path=tmp_path)
    file = tmp_path / ("a.xml.gz" if request.param == "lmf.gz" else "a.xml")
    file.write_bytes(gzip.compress(LMF.encode()) if request.param == "lmf.gz" else LMF.encode())
    if request.param != "installed":
        return WordNetSettings(path=file)
    import wn

    monkeypatch.setattr(wn.config, "data_directory", tmp_path)
    wn.add(file, progress_handler=None)
    with pytest.raises(UsageError, match="wn download other:1"):
        WordNet.build(WordNetSettings(lexicon="other:1"), Analyser())
    return WordNetSettings(lexicon="t:1")


def test_synonyms_share_a_value_and_cousins_a_hypernym(wordnet):
    found = values(WordNet.build(wordnet, Analyser("morfeusz")), "filmie obrazem powieści kot")
    film, picture, novel, cat = found["synonym"]
    assert (film == picture != novel) and film and novel and not cat
    assert found["hypernym-1"] == [found["hypernym-1"][0]] * 3 + [0]
    assert found["hypernym-1"][0] and not any(found["hypernym-2"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", LMF[:-60], "not a readable WN-LMF"),
        ("a.xml", "<html/>", "not a readable WN-LMF"),
        ("a.tab", "01-n\tpol:lemma\tfilm\nfilm, obraz\n", "line 2"),
        ("a.tab", "01-n\t02-n\n", "no words"),
        ("missing.tab", None, "no such file"),
    ],
)
def test_an_unreadable_wordnet_is_named(tmp_path, name, content, message):
    if content:
        (tmp_path / name).write_text(content, "utf-8")
    with pytest.raises(InputError, match=message):
        WordNet.build(WordNetSettings(path=tmp_path / name), Analyser())


def test_the_real_wordnet(data):
    settings = WordNetSettings(path=data / "pl-titles" / "wordnet")
    found = values(WordNet.build(settings, Analyser("morfeusz")), "tygodniku miesięcznika")
    assert found["synonym"][0] != found["synonym"][1]
    assert found["hypernym-1"][0] == found["hypernym-1"][1] != 0


def test_words_that_are_used_alike_share_a_cluster(monkeypatch):
    monkeypatch.setattr(clusters, "_GRAINS", (3,))
    monkeypatch.setattr(clusters, "_DIMENSIONS", 4)
    works = [f"czytam nową {noun} „Zima” autora." for noun in ("powieść", "nowelę")]
    animals = [f"karmię głodnego {noun} mięsem rano!" for noun in ("psa", "kota")]
    raw = [tokenize("\n\n".join(text for text in works + animals for _ in range(20)))]
    found = values(
        clusters.WordClusters.build(Analyser("morfeusz"), raw), "kot pies noweli powieści „Las Rzeka” x"
    )
    cat, dog, novella, novel = found["cluster of 3"][:4]
    assert cat == dog != novella == novel
    assert found["introducing noun's cluster of 3"] == [0, 0, 0, 0, 0, novel, novel, 0, 0]
    assert clusters.WordClusters.build(Analyser(), [tokenize("za mało")]) is None


@pytest.mark.filterwarnings("ignore:The raw text is too little")
def test_a_model_carries_its_wordnet_and_its_name_model(sentences, tmp_path):
    pieces = tmp_path / "pieces"
    spanwright.train(gold=sentences, label="NAME", output=pieces / "names", set=QUICK)
    (pieces / "a.xml").write_text(LMF, "utf-8")
    (pieces / "titles.txt").write_text("Cicha woda\nDom\n", "utf-8")
    model = spanwright.train(
        recipe="pl-titles",
        gold=sentences,
        raw=[spanwright.Document(f"{each.text} Tak.") for each in sentences * 2],
        gazetteer=f"TITLE={pieces / 'titles.txt'}",
        output=tmp_path / "model",
        set=QUICK
        | {"names.model": pieces / "names", "wordnet.path": pieces / "a.xml", "features.orthography": True},
    )
    shutil.rmtree(pieces)
    loaded = spanwright.load(tmp_path / "model")
    tokens = tokenize("Jan Kruk grał w filmie „Cichej wodzie” przez rok, a Stara zima nie.")
    attributes = loaded.knowledge.read(tokens).attributes
    assert np.array_equal(attributes, model.knowledge.read(tokens).attributes)
    by_name = {
        each.name: column for each, column in zip(loaded.knowledge.attributes, attributes.T, strict=True)
    }
    assert by_name["name"][:2].all() and by_name["synonym"][4] and by_name["titles.txt"][6:8].all()
    texts = [each.text for each in sentences] + ["", "\ud800 „", "x" * 5000]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(loaded, texts)) == list(model.pipe(texts))


def test_a_model_names_a_missing_or_changed_dictionary(titles_model, monkeypatch):
    monkeypatch.setattr(morfeusz(), "version", "newer")
    with pytest.warns(SpanwrightWarning, match="newer is installed"):
        spanwright.load(titles_model)
    morfeusz.cache_clear()
    monkeypatch.setitem(sys.modules, "morfeusz2", None)
    with pytest.raises(UsageError, match=r"Morfeusz.*\[polish\]"):
        spanwright.load(titles_model)


def test_a_feature_without_morphology_says_what_to_set(sentences):
    with pytest.raises(UsageError, match=r"morphology\.dictionary"):
        spanwright.train(gold=sentences, set={"features.noun_groups": True})


def test_a_spacy_pipeline_gives_tags_and_names_and_is_missed_when_gone(sentences, tmp_path):
    import spacy

    language = spacy.blank("pl")
    language.add_pipe("attribute_ruler").add([[{"ORTH": "filmie"}]], {"TAG": "subst", "MORPH": "Case=Loc"})
    language.add_pipe("entity_ruler").add_patterns([{"label": "person", "pattern": "Jan Kruk"}])
    language.to_disk(tmp_path / "pipeline")
    named = dict.fromkeys(("morphology.tagger", "names.spacy"), str(tmp_path / "pipeline"))
    spanwright.train(
        gold=sentences, output=tmp_path / "model", set=QUICK | named | {"features.morphology": ["case"]}
    )
    knowledge = spanwright.load(tmp_path / "model").knowledge
    assert (knowledge.read(tokenize("Jan Kruk w filmie")).attributes != 0).T.tolist() == [
        [False, False, False, True],
        [True, True, False, False],
    ]
    shutil.rmtree(tmp_path / "pipeline")
    spacy_pipelines.load_pipeline.cache_clear()
    pos_tagger.spacy_tagger.cache_clear()
    with pytest.raises(UsageError, match=r"spaCy pipeline .*pipeline is needed"):
        spanwright.load(tmp_path / "model")


def test_the_polish_pipeline_tells_homographs_apart():
    pytest.importorskip("pl_core_news_md")
    text = "Wczoraj brat miał psa. Na ziemi leży czarny miał węglowy. Chcę mieć kota."
    alone, tagged = (
        values(Morphology(Analyser("morfeusz", name), ["lemma"]), text)["lemma"]
        for name in ("", "pl_core_news_md")
    )
    assert alone[2] != alone[13]
    assert tagged[2] == tagged[13]
