"""A publication office for the desk's tests: invented documents, and a clerk who needs no browser."""

from itertools import count
from pathlib import Path

from spanwright.formats import ReadOptions
from spanwright.web.desk.desk import Desk, Signature
from spanwright.web.desk.edits import Edit
from spanwright.web.desk.marked_text import MarkedText

CLAIM = (
    "原告：陈望舒，男，汉族。\n被告：陈立德，男，汉族。\n"
    "原告陈望舒诉称，被告陈立德未归还蓝鲸项目的借款。\n审判长孙立群\n"
)
PUBLISHED_CLAIM = CLAIM.replace("陈望舒", "陈某1").replace("陈立德", "陈某2")
DEFENCE = "被告陈立德辩称，原告陈望舒所述不实。"
ASSAULT = "被告人周明川，男，汉族。\n被告人周明川在青山镇第二小学门口猥亵儿童。\n"


class Office:
    def __init__(self, redactor):
        self.redactor, self._requests = redactor, count()

    def save(self, files):
        for name, text in files.items():
            Path("in", name).parent.mkdir(parents=True, exist_ok=True)
            Path("in", name).write_bytes(text.encode() if isinstance(text, str) else text)

    def outputs(self):
        files = (path for path in Path("out").rglob("*") if path.is_file())
        return {path.relative_to("out").as_posix(): path.read_bytes().decode() for path in files}

    def open(self, files=(), redactor=None, model="model 1", inputs="in", case_folders=False):
        self.save(dict(files))
        places = [Path(inputs)], Path("out"), Path("desk.sqlite")
        self.desk = Desk(redactor or self.redactor, model, *places, ReadOptions(), case_folders)
        return self.desk

    def entry(self, name):
        return self.desk.open(next(each.number for each in self.desk.entries if each.id == name))

    def states(self):
        self.desk.scan()
        self.desk.read_all()
        return {entry.id: entry.state for entry in self.desk.entries}

    def look(self, name):
        """Give a document's number, and a signature on it as it is now."""
        entry = self.entry(name)
        seen = self.desk.name_and_token(entry, entry.draft)[1]
        return entry.number, Signature("林书记员", seen, str(next(self._requests)))

    def approve(self, *names):
        for name in names:
            self.desk.approve(*self.look(name))

    def correct(self, name, action, at=None, **details):
        """``at`` is a text, and means the place where it last occurs."""
        if at:
            details["start"] = MarkedText(self.entry(name).draft).text.rindex(at)
            details["end"] = details["start"] + len(at)
        self.desk.correct(*self.look(name), Edit(action=action, **details).corrections)
