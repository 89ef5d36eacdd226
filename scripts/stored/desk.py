"""A desk's database, after a clerk has corrected and approved one document and withheld another."""

from pathlib import Path

import spanwright
from spanwright.apps.redaction import Correction, Redactor
from spanwright.formats import ReadOptions
from spanwright.web.desk import exports
from spanwright.web.desk.desk import Desk, Signature
from stored.files import JUDGMENT


def make_desk():
    Path("desk/in").mkdir(parents=True)
    Path("desk/in/1.txt").write_text(JUDGMENT, "utf-8")
    Path("desk/in/2.txt").write_text(JUDGMENT.replace("书柜", "图纸"), "utf-8")
    places = [Path("desk/in")], Path("desk/out"), Path("desk/desk.sqlite")
    desk = Desk(Redactor(spanwright.load("chinese")), "chinese", *places, ReadOptions())

    def signed(number, request):
        entry = desk.open(number)
        return number, Signature("唐听澜", desk.name_and_token(entry, entry.draft)[1], request)

    desk.correct(*signed(1, "a"), lambda _: [Correction("mask", "蓝鲸项目", replacement="某项目")])
    desk.approve(*signed(1, "b"))
    desk.withhold(*signed(2, "c"), "other", "商业秘密")
    return {
        "audit": exports.audit(desk, with_names=False).decode(),
        "corrections": exports.corrections(desk).decode(),
    }
