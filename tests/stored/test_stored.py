"""What users stored with an earlier release opens whole. scripts/store_release.py wrote the archives."""

import json
import re
import tarfile
from pathlib import Path

import pytest
from safetensors.numpy import load_file

import spanwright
from spanwright.apps.redaction import Redactor
from spanwright.formats import ReadOptions
from spanwright.formats.annotations.review import SCHEMA
from spanwright.model.readability import UnreadableError
from spanwright.project.file import load_project
from spanwright.web.desk import exports
from spanwright.web.desk.desk import Desk
from spanwright.web.review import proposals
from spanwright.web.review.workspace import Workspace

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))
CLEAR = 0.1  # Less likely spans are too near the stored threshold to be held to.


def release_of(archive):
    return archive.name.removesuffix(".tar.xz")


def since(*first):
    """Run a test only on the archives that hold its kind of file."""
    archives = [each for each in ARCHIVES if tuple(map(int, release_of(each).split("."))) >= first]
    return pytest.mark.parametrize("expected", archives, indirect=True, ids=release_of)


@pytest.fixture(params=ARCHIVES, ids=release_of)
def expected(request, tmp_path, monkeypatch):
    """Unpack a release's files into the working folder, and give what that release made of them."""
    with tarfile.open(request.param) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (tmp_path / member.name).parent.mkdir(exist_ok=True)
            (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_bytes())


def assert_same_spans(model, text, spans):
    now = [span.to_dict() for span in model(text, threshold=0.02).spans]
    assert any(span["score"] > CLEAR for span in spans)
    for these, others in ((spans, now), (now, spans)):
        for span in (each for each in these if each["score"] > CLEAR):
            assert span | {"score": pytest.approx(span["score"], abs=0.01)} in others


def test_there_is_a_release_to_test():
    assert ARCHIVES


def test_each_model_tags_as_it_did_and_can_be_saved_again(expected):
    assert len(expected["models"]) >= 4
    for name, stored in expected["models"].items():
        model = spanwright.load(name)
        assert_same_spans(model, **stored)
        model.save(name)
        assert_same_spans(spanwright.load(name), **stored)


def test_a_model_that_is_saved_again_has_no_prefix_of_a_list_left(expected):
    tables = 0
    for name in expected["models"]:
        spanwright.load(name).save("again")
        tensors = load_file("again/weights.safetensors")
        for values in (array for key, array in tensors.items() if re.match("source.*values$", key)):
            assert -1 not in values  # which marked a prefix in format 1
            tables += 1
    assert tables >= 6


def test_a_model_that_states_no_language_shows_it(expected):
    for name in expected["models"].keys() - {"polish", "chinese"}:
        model = spanwright.load(name)
        assert model.language == "en"
        model.check_readable(expected["models"][name]["text"])
        with pytest.raises(UnreadableError, match="Han script"):
            model.check_readable(expected["models"]["chinese"]["text"])


def test_a_project_file_means_what_it_did(expected):
    settings = load_project("project").model_dump(mode="json", exclude_unset=True)
    assert settings == expected["project"]["settings"]


def test_reviewing_goes_on_where_it_stopped(expected):
    stored, workspace = expected["project"], Workspace(Path("project"), {}, 0.3, pytest.fail)
    reviewed = [
        [*each[:4], list(each.labels), each.document.text, [s.to_dict() for s in each.document.spans]]
        for each in workspace.reviewed().values()
    ]
    assert reviewed == stored["reviewed"]
    assert (workspace.labels(), workspace.waiting()) == (stored["labels"], stored["waiting"])
    assert sorted(map("\t".join, workspace.decided_entries())) == stored["decided"]
    assert workspace.database.note("gold count") == len(workspace.gold()) == stored["gold count"]
    last = list(workspace.reviewed().values())[-1]
    workspace.save(last.key, last.revision, (), workspace.labels(), skipped=False)
    assert workspace.open(last.key).revision == last.revision + 1


def test_a_review_database_is_migrated_only_by_review(expected):
    file = Path("project/review.sqlite")
    before, documents = file.read_bytes(), list(spanwright.read_documents(file))
    assert load_project("project").data.dev and file.read_bytes() == before
    workspace = Workspace(Path("project"), {}, 0.3, pytest.fail)
    assert workspace.database.run("PRAGMA user_version") == [(len(SCHEMA.migrations),)]
    assert list(spanwright.read_documents(file)) == documents
    assert workspace.decided_entries() == {("VESSEL", "Silver Gannet"): True, ("PERSON", "Monday"): False}
    proposals.decide_entry(workspace, "PERSON", "Monday", None)
    assert list(workspace.decided_entries()) == [("VESSEL", "Silver Gannet")]
    key = workspace.next_key()
    workspace.keep_draft(key, 0, [spanwright.Span(0, 1, "PERSON")])
    assert list(Workspace(Path("project"), {}, 0.3, pytest.fail).database.drafts()) == [key]


def test_a_project_trains_and_takes_an_old_model_as_a_feature(expected):
    model = spanwright.train("project", set={"training.report": False, "names.model": "crf"})
    assert [span.text for span in model("The tug Lapwing came.").spans] == ["Lapwing"]


@since(0, 2)
def test_policies_and_corrections_give_the_same_document(expected, cli):
    assert len({each["output"] for each in expected["policies"]}) == 4
    for stored in expected["policies"]:
        assert cli(*stored["arguments"], "-o", "public.txt").status == 0
        assert Path("public.txt").read_text("utf-8") == stored["output"]


@since(0, 2)
def test_a_glossary_marks_the_titles_that_it_did(expected, cli):
    titles = re.compile('<span translate="no"[^>]*>(.*?)</span>').findall
    for stored in expected["glossaries"]:
        assert cli(*stored["arguments"], "-o", "marked.html").status == 0
        assert set(titles(Path("marked.html").read_text("utf-8"))) >= set(titles(stored["output"])) != set()


@since(0, 3)
def test_a_desk_keeps_its_audit_record_and_its_decisions(expected):
    places = [Path("desk/in")], Path("desk/out"), Path("desk/desk.sqlite")
    desk = Desk(Redactor(spanwright.load("chinese")), "chinese", *places, ReadOptions())
    desk.read_all()
    assert exports.audit(desk, with_names=False).decode().startswith(expected["desk"]["audit"])
    assert exports.corrections(desk).decode() == expected["desk"]["corrections"]
