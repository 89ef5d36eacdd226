import json

import pytest

from spanwright.errors import InputError, SpanwrightWarning, UsageError
from spanwright.knowledge.gazetteers.files import Entry, read_entries


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "tags",
    [
        "I-PER I-PER B-PER O I-LOC",
        "B-PER I-PER B-PER O B-LOC",
        "B-PER E-PER S-PER O S-LOC",
        "B-PER L-PER U-PER O U-LOC",
        "B_PER I_PER B_PER O B_LOC",
    ],
)
@pytest.mark.parametrize("line", ["{} {}\n", "{}\tNN\tB-NP\t{}\r\n", "{}|NN|{} "])
def test_conll_schemes_and_layouts(read_saved, tags, line):
    if "|" in line and "_" in tags:
        tags = tags.replace("_", "-")
    content = "".join(map(line.format, ["Anna", "Lis", "Jan", "w", "Łodzi"], tags.split()))
    result = read_saved("a.txt", content)
    assert result.texts == ["Anna Lis Jan w Łodzi"]
    assert result.entities == [("Anna Lis", "PER"), ("Jan", "PER"), ("Łodzi", "LOC")]


def test_one_character_a_line_reads_as_natural_text(read_saved):
    tags = ["B-NAME", "M-NAME", "E-NAME", *"OOOOOO"]
    result = read_saved(
        "a.bmes", "".join(f"{each} {tag}\n" for each, tag in zip("王小明，1980年", tags, strict=True))
    )
    assert (result.texts, result.entities) == (["王小明，1980年"], [("王小明", "NAME")])


def test_conll_line_without_a_tag_fails_only_its_document(read_saved):
    result = read_saved("a.conll", "Anna B-PER\nśpi O\n\nJan B-PER\nje\n\n# O\nEwa B-PER\n")
    assert result.texts == ["Anna śpi", "# Ewa"]
    assert "line 5" in result.errors[0]


def test_conllu_with_names_in_misc_and_multiword_tokens(read_saved):
    rows = [("1", "Anna", "NE=B-PER"), ("2-3", "zum", "_"), ("2", "zu", "_"), ("3", "dem", "_")]
    rows += [("3.1", "geht", "_"), ("4", "Rhein", "name=B-LOC|SpaceAfter=No"), ("5", ".", "_")]
    result = read_saved(
        "a.conllu", "".join("\t".join([id, form, *"_" * 7, misc]) + "\n" for id, form, misc in rows)
    )
    assert (result.texts, result.entities) == (["Anna zum Rhein."], [("Anna", "PER"), ("Rhein", "LOC")])


def test_nested_conll_tags(read_saved):
    result = read_saved("a.iob", "Bank\tB-org\nNowy\tI-org#B-city\n")
    assert result.entities == [("Bank Nowy", "org"), ("Nowy", "city")]


def test_inline_tags(read_saved):
    result = read_saved("a.sgml", '原告<ENAMEX TYPE="PERSON"> 王小明</ENAMEX> a<b &amp; <t>Lato</t>')
    assert result.texts == ["原告 王小明 a<b & Lato"]
    assert result.entities == [("王小明", "PERSON"), ("Lato", "TITLE")]
    assert (
        "line 2: <t> is never closed" in read_saved("b.txt", "<t>Lato</t>\n<t>Zima", labelled=True).errors[0]
    )


@pytest.mark.parametrize("start", [5, 6, 4])  # Code points, UTF-16, and CRLF as one.
def test_brat_offsets_are_checked_against_their_text(save, read, start):
    save("a.ann", f"T1\tPER {start} {start + 4}\tAnna\n")
    [document] = read(save("a.txt", "😊 a\r\nAnna śpi")).documents
    assert document.spans[0][:4] == (5, 9, "PER", "Anna")


def test_brat_mismatch_names_the_line(save, read):
    save("a.txt", "Anna i Jan")
    result = read(save("a.ann", "T1\tPER 0 4\tAnna\nT2\tPER 6 9\tJan\n"))
    assert not result.documents
    assert "a.ann, line 2" in result.errors[0]


def test_discontinuous_spans_are_joined_and_counted_once(save, read, tmp_path):
    for name in "ab":
        save(f"{name}.txt", "Anna i Jan Lis")
        save(f"{name}.ann", "T1\tPER 0 4;11 14\tAnna Lis\n")
    result = read(tmp_path)
    assert result.entities == [("Anna i Jan Lis", "PER")] * 2
    assert len(result.warnings) == 1
    assert "last: 2" in result.warnings[0]


@pytest.mark.parametrize("start", [2, 3])  # As a script counts, and as the editor does.
def test_doccano_after_an_emoji(read_saved, start):
    result = read_saved("a.jsonl", lines({"text": "😊 Anna śpi", "label": [[start, start + 4, "PER"]]}))
    assert (result.entities, result.warnings) == ([("Anna", "PER")], [])


def test_doccano_without_word_boundaries_follows_the_editor_unless_told(read_saved):
    record = {"text": "😊王小明说话", "label": [[2, 5, "PER"]]}
    result = read_saved(
        "a.jsonl", lines(record, {**record, "label": [[1, 4, "PER"]], "offsets": "code-points"})
    )
    assert result.entities == [("王小明", "PER")] * 2
    assert "UTF-16" in result.warnings[0]


def test_a_class_label_is_just_a_field(read_saved):
    [document] = read_saved("a.jsonl", lines({"text": "a", "label": ["civil"]})).documents
    assert (document.spans, document.fields) == ((), {"label": ["civil"]})


def test_label_studio(read_saved):
    def annotation(start, text="Anna", **more):
        value = {"start": start, "end": start + 4, "text": text, "labels": ["PER"]}
        return {"result": [{"type": "labels", "value": value}, {"type": "relation"}], **more}

    annotations = [
        [annotation(2), annotation(7, "Lisa", was_cancelled=True)],
        [annotation(3)],
        [annotation(2, was_cancelled=True)],
        [annotation(5)],
    ]
    tasks = [
        {"id": id, "data": {"body": "😊 Anna Lisa"}, "annotations": each}
        for id, each in enumerate(annotations)
    ]
    result = read_saved("a.json", json.dumps(tasks, indent=1))
    assert [document.id for document in result.documents] == [0, 1]
    assert result.entities == [("Anna", "PER")] * 2
    assert "record 4" in result.errors[0]
    assert "Cancelled Label Studio tasks left out: 1" in result.warnings[0]


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0)])
def test_label_studio_tasks_that_nobody_annotated_are_not_gold(read_saved, order):
    marked = [{"result": [{"type": "labels", "value": {"start": 0, "end": 4, "labels": ["PER"]}}]}]
    tasks = [
        {"data": {"text": "Lisa"}, "predictions": marked},
        {"data": {"text": "Olga"}, "annotations": [], "predictions": []},
        {"data": {"text": "Anna"}, "annotations": marked},
        {"data": {"text": "Nina"}, "annotations": [], "predictions": marked},
    ]
    tasks = [tasks[index] for index in order]
    result = read_saved("a.json", json.dumps(tasks))
    assert result.texts == ["Anna"]
    assert "left out (--from label-studio-tasks reads them): 3" in result.warnings[0]
    every = read_saved("a.json", json.dumps(tasks), format="label-studio-tasks")
    assert every.texts == [task["data"]["text"] for task in tasks]

    unfinished = [task for task in tasks if not task.get("annotations")]
    unfinished.insert(1, {"data": {"text": "Vera"}})
    result = read_saved("b.json", json.dumps(unfinished))
    assert result.texts == [task["data"]["text"] for task in unfinished]
    assert sorted(result.entities) == [("Lisa", "PER"), ("Nina", "PER")]


def test_side_files_that_the_shell_names_are_skipped(save, read):
    files = {"a.txt": "Anna", "a.ann": "T1\tPER 0 4\tAnna\n", "annotation.conf": "[entities]\nPER\n"}
    result = read([save(name, content) for name, content in files.items()])
    assert (result.texts, result.entities) == (["Anna"], [("Anna", "PER")])


def test_label_studio_short_form_as_csv(read_saved):
    cell = '"[{""start"": 0, ""end"": 4, ""text"": ""Anna"", ""labels"": [""PER""]}]"'
    assert read_saved("a.csv", f"text,label\nAnna śpi,{cell}\n").entities == [("Anna", "PER")]


def test_prodigy(read_saved):
    span = {"start": 3, "end": 7, "token_start": 1, "token_end": 1, "label": "PER"}
    tokens = [{"text": "😊", "start": 0, "end": 2}, {"text": "Anna", "start": 3, "end": 7}]
    task = {
        "text": "😊 Anna śpi",
        "tokens": tokens,
        "spans": [span, {**span, "label": "X", "answer": "reject"}],
    }
    result = read_saved(
        "a.jsonl", lines(*({**task, "answer": each} for each in ("accept", "reject", "ignore")))
    )
    assert result.entities == [("Anna", "PER")]
    assert "answers left out: 2" in result.warnings[0]


WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value

#Text=😊 a\\\\b
1-1\t0-2\t😊\tSYM\t_\t_
1-2\t3-6\ta\\\\b\tX\t*\t*

#Text=Anna
#Text=Lis
2-1\t8-12\tAnna\tNN\t*[1]\tnam\\_liv[1]
2-2\t13-16\tLis\tNN\t*[1]\tnam\\_liv[1]
"""


def test_webanno(read_saved):
    result = read_saved("a.tsv", WEBANNO)
    assert result.texts == ["😊 a\\b\n\nAnna\nLis"]
    assert result.entities == [("a\\b", "NamedEntity"), ("Anna\nLis", "nam_liv")]
    assert "line 12" in read_saved("b.tsv", WEBANNO.replace("13-16", "12-15")).errors[0]


def test_xml_entities_are_never_resolved(save, read_saved):
    private = save("private.txt", "hidden words")
    result = read_saved(
        "a.xml",
        f'<!DOCTYPE chunkList [<!ENTITY e SYSTEM "{private.as_uri()}">]>'
        "<chunkList><chunk><sentence><tok><orth>&e;</orth></tok></sentence></chunk></chunkList>",
    )
    assert not result.documents
    assert "not expanded" in result.errors[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "ORG\tBank Nowy\r\n\r\nLOC\tŁódź, Polska\r\nORG\t\r\n"),
        ("a.tsv", "Name\tLabel\nBank Nowy\tORG\nŁódź, Polska\tLOC\n"),
        ("a.txt", "Bank Nowy\tORG\nŁódź, Polska\tLOC\n"),
        ("a.txt", '"ORG"\t"Bank Nowy"\n"LOC"\t"Łódź, Polska"\n'),
        ("a.txt", "ORG;Bank Nowy\nLOC;Łódź, Polska\n"),
        ("a.csv", 'Bank Nowy,ORG\n"Łódź, Polska",LOC\n'),
        ("a.csv", "Nasza lista;;\nid;Type;Entry\n1;ORG;Bank Nowy\n;;\n2;LOC;Łódź, Polska\n"),
    ],
)
def test_gazetteers(save, name, content):
    assert list(read_entries(save(name, content))) == [
        Entry("ORG", "Bank Nowy"),
        Entry("LOC", "Łódź, Polska"),
    ]


def test_gazetteer_of_one_column(save, tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    for entry in ("Title", "Lato", 1984):
        book.active.append([entry])
    book.save(tmp_path / "a.xlsx")
    for path in (tmp_path / "a.xlsx", save("a.csv", "Lato\n1984\n"), save("a.txt", "Lato\n1984\n")):
        assert list(read_entries(path)) == [Entry(None, "Lato"), Entry(None, "1984")]


@pytest.mark.parametrize(
    ("content", "entries"),
    [
        ("北京\t120\n上海\t7\n广州\t3\n", [(None, "北京"), (None, "上海"), (None, "广州")]),
        ("A\tcity\nB\tcity\nC\tcity\n", [("city", "A"), ("city", "B"), ("city", "C")]),
        ("person\tAnna\ncity\tOslo\nship\tTern\n", [("person", "Anna"), ("city", "Oslo"), ("ship", "Tern")]),
        ("year\t1984\nyear\t1990\nyear\t2001\n", [("year", "1984"), ("year", "1990"), ("year", "2001")]),
        ("Acme\t\nIBM\t\n", [(None, "Acme"), (None, "IBM")]),
        ("PER\tAnna\n\ufeffPER\tJan\n", [("PER", "Anna"), ("PER", "Jan")]),
        ("entry\tcode\naspirin\tD1\n", [(None, "aspirin")]),
    ],
)
def test_names_in_a_list_never_become_labels(save, content, entries):
    assert [entry[:2] for entry in read_entries(save("a.txt", content))] == entries


def test_a_list_with_codes_asks_for_a_header(save):
    with pytest.raises(InputError, match="not LABEL<TAB>entry"):
        list(read_entries(save("a.tsv", "".join(f"drug {n}\tD{n}\n" for n in range(60)))))


def test_a_list_in_an_unknown_encoding(save):
    with pytest.raises(UsageError, match="Unknown encoding"):
        list(read_entries(save("a.txt", "Lato\n"), "ansi-1250"))


def test_ambiguous_gazetteer_asks_for_a_header(save):
    with pytest.raises(InputError, match='Head it "entry"'):
        list(read_entries(save("a.csv", "Lato,1984\nZima,1990\n")))


def test_patterns(save):
    patterns = [
        "Bank Nowy",
        [{"lower": "bank"}, {"LOWER": "stary"}],
        [{"ORTH": "BN"}],
        [{"POS": "X"}],
        [{"lower": {}}],
    ]
    path = save("a.jsonl", lines(*({"label": "ORG", "pattern": pattern} for pattern in patterns)))
    with pytest.warns(SpanwrightWarning, match="left out: 2"):
        entries = list(read_entries(path))
    assert entries == [("ORG", "Bank Nowy", None), ("ORG", "bank stary", True), ("ORG", "BN", False)]


def test_xml_is_not_read_as_a_list_of_names(save):
    with pytest.raises(InputError, match="Save it as text"):
        list(read_entries(save("a.xml", "<names><name>Anna</name></names>")))
