import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from spanwright.cli.inputs import EncodingOption, FromOption, IdFieldOption, TextFieldOption, read_options
from spanwright.cli.project_options import ModelArgument
from spanwright.errors import UsageError
from spanwright.formats import read_documents
from spanwright.io.paths import STDIN
from spanwright.text.document import Document


def explain(
    model: ModelArgument,
    text: Annotated[
        str, typer.Argument(metavar="TEXT", help="A text in quotes, a file, or - for standard input.")
    ],
    span: Annotated[
        str | None,
        typer.Option(metavar="WORDS", help="Explain these words wherever they stand, tagged or not."),
    ] = None,
    label: Annotated[
        str | None, typer.Option("--label", metavar="LABEL", help="Ask about this label.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(min=0, max=1, help="The score above which a span is kept.")
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", min=0, help="How many features to show for a span.")] = 6,
    as_json: Annotated[bool, typer.Option("--json", help="Print every weight, as JSON Lines.")] = False,
    from_: FromOption = None,
    encoding: EncodingOption = None,
    text_field: TextFieldOption = None,
    id_field: IdFieldOption = None,
) -> None:
    """Show why spans are tagged or missed, by source, feature and document signal."""
    from spanwright.evaluation import explaining
    from spanwright.model.loading import load

    loaded = load(model)
    documents = [Document(text)]
    if text == STDIN or os.path.isfile(text):  # noqa: PTH113 (Path.is_file raises on a long text)
        options = replace(read_options(from_, encoding, text_field, id_field), language=loaded.language)
        documents = list(read_documents(Path(text), options))
    if span is not None and len(documents) > 1:
        documents = [each for each in documents if explaining.occurrences(span, each.text)]
        if not documents:
            raise UsageError(f"No document has the words {span!r}. Give them as the text spells them.")
    for document in documents:
        explanation = explaining.explain(loaded, document, span, label, threshold)
        if as_json:
            typer.echo(json.dumps({"id": document.id, **explanation.to_dict()}, ensure_ascii=False))
        else:
            heading = f"== {document.id}\n" if document.id != "" else ""
            typer.echo(f"{heading}{explanation.describe(top)}\n")
