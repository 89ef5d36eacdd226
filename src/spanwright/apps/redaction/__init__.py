"""Mask people and their identifiers in texts and files.

    redactor = Redactor(spanwright.load("zh-judgments"), "strict")   # a shipped policy, or the path of one
    result = redactor.redact("原告王小明，男，住北京市朝阳区幸福路8号。")
    result.text       # "原告王某，男，住北京市朝阳区。", or None if the document is withheld
    result.withheld   # why it must not be published, or None
    result.masks      # Mask(start, end, text, replacement, kind, role, score, source), offsets into the input

    summary = redact_files(redactor, ["judgments/"], "public/")      # what the command does

A policy that does not exist or does not fit the model raises UsageError. A text whose result fails the final
search raises InputError. A Redactor is safe to share between threads. ``Mask.text`` holds the real name:
publish ``result.text`` alone.

A document goes from ``planning`` (who is named, and what becomes of each) to ``files`` (edit, save, search
again) to ``publishing`` (clean the names of files and move them to the output). What depends on the language
comes from the policy and from ``languages.conventions``.
"""

from spanwright.apps.redaction.corrections import Correction
from spanwright.apps.redaction.files.results import FileResult
from spanwright.apps.redaction.files.rewriting import redact_file
from spanwright.apps.redaction.planning.search import Mask
from spanwright.apps.redaction.policy import shipped_policies
from spanwright.apps.redaction.publishing.run import Summary, redact_files
from spanwright.apps.redaction.redactor import Redaction, Redactor

__all__ = [
    "Correction",
    "FileResult",
    "Mask",
    "Redaction",
    "Redactor",
    "Summary",
    "redact_file",
    "redact_files",
    "shipped_policies",
]
