import subprocess
import sys

# The project file's keys are gathered on import, so the toy joins the catalog in a process of its own.
PROGRAM = """
import numpy as np

from spanwright.knowledge import catalog
from spanwright.knowledge.source import Attribute, Declaration, Evidence, SavedSource, SourceType
from spanwright.settings import Settings


class LongWordKeys(Settings):
    long_words: int = 0


class LongWords:
    declaration = Declaration("long words", ("TERM",), attributes=(Attribute("is long"),))

    def __init__(self, letters):
        self.letters = letters

    def read(self, tokens):
        long = tokens.ends - tokens.starts >= self.letters
        matches = [(tokens.starts[token], tokens.ends[token], 0) for token in np.flatnonzero(long)]
        return Evidence(matches, [long.astype(np.int32)])

    def save(self):
        return SavedSource("long words", {"letters": self.letters})


catalog.SOURCES.append(
    SourceType(
        LongWordKeys,
        lambda keys, context: [LongWords(keys.long_words)] if keys.long_words else [],
        {"long words": lambda saved: LongWords(**saved.state)},
    )
)

import spanwright

spanwright.train("spanwright.toml").save("model")
model = spanwright.load("model")
print(model.knowledge.sources[0].letters, *(span.text for span in model("We saw a hippopotamus here.").spans))
"""


def test_a_new_source_needs_only_its_line_in_the_catalog(tmp_path):
    lines = [f"We saw a {word} here." for word in ("caterpillar", "dog", "grasshopper", "cat", "woodpecker")]
    (tmp_path / "raw.txt").write_text("\n\n".join(lines * 10))
    (tmp_path / "spanwright.toml").write_text('long_words = 10\n[data]\nraw = "raw.txt"\n')
    result = subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout.split() == ["10", "hippopotamus"], result.stderr
