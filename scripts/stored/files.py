"""Policies, corrections and glossaries, each with a command that reads it and what that command wrote."""

import subprocess
import sys
from pathlib import Path

JUDGMENT = """江南省云溪市青禾区人民法院
民事判决书
原告：林晚舟，女，1988年3月14日出生，汉族，住云溪市青禾区柳岸路27号，电话13900001111。
委托诉讼代理人：欧阳砚，江南望川律师事务所律师。
被告：霍景行，男，汉族，会员卡号HY-204。
经审理查明，林晚舟为蓝鲸项目向霍景行订购书柜，货款8600元由老邵收取。
审　判　员　　沈　砚
"""
OWN_POLICY = """extends = "strict"

[labels.PERSON]
keep = ["court", "lawyer"]

[identifiers."birth date"]
mask = "never"

[identifiers."member number"]
pattern = '会员卡号(?P<entity>HY-\\d+)'
"""
CORRECTIONS = """action,text,document,replacement
mask,蓝鲸项目,,某项目
mask,老邵,judgment.txt,某人
keep,霍景行,,
"""
ARTICLE = "<p>Anna Wrona grała w filmie „Biała droga”. Jan Kruk pisał o powieści „Stara rzeka”.</p>"
SEQUEL = "<p>Wszyscy pamiętają „Białą drogę”, a nikt nie czytał „Starej rzeki” ani „Nowego domu”.</p>"


def spanwright(*arguments):
    command = [sys.executable, "-m", "spanwright", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def results(commands, output):
    found = []
    for arguments in map(str.split, commands):
        spanwright(*arguments, "-o", output)
        found.append({"arguments": arguments, "output": Path(output).read_text("utf-8")})
        Path(output).unlink()
    return found


def make_policies():
    Path("files").mkdir(exist_ok=True)
    for name, text in {"judgment.txt": JUDGMENT, "own.toml": OWN_POLICY, "fixes.csv": CORRECTIONS}.items():
        Path("files", name).write_text(text, "utf-8")
    for name in ("strict", "spc-2016"):
        Path(f"files/{name}.toml").write_bytes(spanwright("redact", "--show-policy", name))
    options = [f"--policy files/{name}.toml" for name in ("strict", "spc-2016", "own")]
    options.append("--corrections files/fixes.csv")
    return results([f"redact chinese files/judgment.txt {each}" for each in options], "public.txt")


def make_glossaries(names=("titles.csv", "titles.xlsx")):
    Path("files").mkdir(exist_ok=True)
    Path("files/article.html").write_text(ARTICLE, "utf-8")
    Path("files/sequel.html").write_text(SEQUEL, "utf-8")
    for name in names:
        spanwright("protect", "polish", "files/article.html", "-o", f"files/{name}")
    return results([f"protect files/{name} files/sequel.html" for name in names], "marked.html")
