"""Corrections that match nothing. Each is a name that the clerk believes to be gone."""

import os
from collections.abc import Callable, Sequence

from spanwright.apps.redaction.corrections import document_key, file_names, file_of
from spanwright.apps.redaction.files.results import FileResult
from spanwright.apps.redaction.redactor import Redactor
from spanwright.errors import InputError


def check_corrections(
    redactor: Redactor, results: Sequence[FileResult], on_error: Callable[[str], None]
) -> list[str]:
    """Fail the files that such a correction is meant for. Returns a line on each of the others."""
    corrections, index = redactor.corrections, redactor.correction_index
    if not corrections:
        return []
    met = set[int]().union(*(result.met for result in results))
    named = set[int]().union(*(result.named_by for result in results))
    astray = [place for place, each in enumerate(corrections) if each.document and place not in named]
    by_file: dict[str, int] = {}
    for place in astray:
        by_file.setdefault(document_key(file_of(corrections[place].document)), place)
    # A file that is merely left out of this run is no mistake.
    mistyped = {
        place
        for place in astray
        if corrections[place].action == "mask" and not os.path.exists(file_of(corrections[place].document))  # noqa: PTH110
    }

    def check(result: FileResult) -> None:
        index.refuse_unmet(result.named_by, met, result.name)
        for key in map(document_key, file_names(result.name, result.id)):
            if key in by_file and not result.errors:  # Else the row may be one that could not be read.
                raise InputError(
                    f"{result.name}: not written, since it has no {corrections[by_file[key]].document!r}, "
                    "which a correction names. Write the row as the report does."
                )
        if places := result.passed_by & mistyped:
            _, text, document, _ = corrections[min(places)]
            raise InputError(
                f"{result.name}: not written, since it has {text!r}, which a correction masks in "
                f"{document!r}, and there is no such document. Write its name as the report does."
            )

    for result in results:
        try:
            if result.staged:
                check(result)
        except InputError as error:
            result.fail(str(error))
            result.is_refused = True
            on_error(str(error))

    lines = [
        f"No document has {each.text!r} to {each.action}. Check the correction's spelling."
        for place, each in enumerate(corrections)
        if place in index.general and place not in met
    ]
    if documents := sorted({corrections[place].document for place in astray}):
        lines.append(
            f"The corrections name documents that were not among the inputs: {', '.join(documents)}. "
            "Write each as the report does."
        )
    return lines
