"""The look-up of a table's secrets finds what a plain search finds."""

import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from spanwright.apps.redaction import FileResult
from spanwright.apps.redaction.files.shared_secrets import SharedSecrets, revealed_by
from spanwright.apps.redaction.files.staging import Notes, RowNote
from spanwright.apps.redaction.planning.search import Secret
from spanwright.apps.redaction.policy import load_policy

POLICY = load_policy("strict")
LETTERS = "陈望舒x\U00020000\ud800"


@settings(max_examples=30, deadline=None)
@given(
    st.lists(st.text(LETTERS, min_size=2, max_size=24), max_size=5), st.text(LETTERS, max_size=30), st.data()
)
def test_every_secret_in_a_text_is_found_unless_it_is_known(keys, around, data):
    text = around.join(data.draw(st.permutations(keys))[1:])
    secrets = {key: Secret(key, "x", "x", "phone") for key in keys}
    with tempfile.TemporaryDirectory(suffix=" ?#%") as folder:
        with (path := Path(folder, "rows")).open("wb") as stream:
            for _ in ("in place of the format", "a row"):
                Notes.write(stream, RowNote(secrets, [], [], [], is_written=True))
        shared = SharedSecrets(path)
        shared.gather([revealed_by(POLICY, FileResult("table", rows=str(path)))])
        with shared.of_file("table") as lookup, shared.of_file("another table") as other:
            found = lookup.in_texts([text], keys[:1])
            assert other.in_texts([text]) == {}
    assert found == {key: each for key, each in secrets.items() if key[:20] in text and key != keys[0]}
