"""A token-classification model from Hugging Face or from a folder: ``hf:NAME``."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from spanwright.errors import UsageError, require_extra
from spanwright.io.paths import digest_of
from spanwright.io.threads import on_cores, usable_cores
from spanwright.kernels import Float32Array, Int32Array
from spanwright.languages.identify import LANGUAGES
from spanwright.languages.scripts import scripts_of
from spanwright.learners.transformer.encoders import load_network, locate_encoder
from spanwright.model.outside.protocol import BEGINS, CONTINUES, About
from spanwright.model.outside.spelling import finds_persons, join_parts, recased
from spanwright.text.tokens import Tokens, tokenize

PREFIX = "hf:"
_WINDOW, _OVERLAP = 96, 16  # in word pieces; most such models were trained on single sentences
_COMMON_WORDS = 15_000
_TAG = re.compile(r"(?:([BIESLU])[-_])?(.+)")


def locate(name: str) -> str:
    """Give the absolute folder, or the name on the hub. A mistyped path must not become a download."""
    source = locate_encoder(name, f"the name after {PREFIX}")
    if Path(source).is_dir():
        return str(Path(source).resolve())
    if "/" not in name:
        raise UsageError(f"There is no folder {name}, and a model on Hugging Face is called hf:OWNER/NAME.")
    return source


def open_hub_model(name: str) -> "HubModel":
    require_extra("neural", f"The model {PREFIX}{name}", "torch", "transformers")
    source = locate(name)
    files = sorted(file for file in Path(source).glob("*") if file.is_file())
    return _opened(
        source, hashlib.sha256("".join(map(digest_of, files)).encode()).hexdigest() if files else ""
    )


class HubModel:
    def __init__(self, source: str, digest: str) -> None:
        """``digest`` is that of a folder's files, and is empty for a model on the hub."""
        import torch
        from huggingface_hub import try_to_load_from_cache

        loaded = load_network(
            source, "AutoModelForTokenClassification", _check, "hf:FOLDER", _WINDOW, _OVERLAP
        )
        self._splitter, self._frame = loaded.splitter, loaded.frame
        # Where the processor has bfloat16 that is over twice as fast, and changes next to no span.
        is_quick = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
        self._network = loaded.network.eval().to(torch.bfloat16 if is_quick else torch.float32)
        self._read = lru_cache(maxsize=256)(self._read_window)  # Review and redaction read a text twice.
        labels, self._meanings = _meanings(self._network.config.id2label)
        torch.get_num_threads()  # This settles the caller's own count, which would otherwise follow ours.

        words = self._splitter.words()[:_COMMON_WORDS]
        language, scripts = _language(source), scripts_of([tokenize(" ".join(words))])
        self._about = About(
            kind="hf",
            name=PREFIX + loaded.name,
            address=PREFIX + source,
            version=digest or Path(str(try_to_load_from_cache(source, "config.json"))).parent.name,
            labels=labels,
            language=language,
            scripts=scripts if len(scripts) == 1 else (),
            common_words=words if language else (),
        )

    @property
    def about(self) -> About:
        return replace(self._about, at_once=usable_cores())

    def probabilities(self, tokens: Tokens, sentences: Sequence[Sequence[int]]) -> Float32Array:
        is_helped = finds_persons(self._about.labels)
        pieces = self._splitter.split(recased(tokens) if is_helped else tokens)
        by_piece = self._frame.read(pieces, sentences, self._encode, self._meanings.shape[1:])
        # A word's first piece decides, as it did in training. Tokens that share a piece share its entity.
        by_token = by_piece[pieces.firsts]
        shares = np.flatnonzero(pieces.firsts[1:] == pieces.lasts[:-1]) + 1
        by_token[shares, :, CONTINUES] += by_token[shares, :, BEGINS]
        by_token[shares, :, BEGINS] = 0
        if is_helped:
            join_parts(tokens, by_token)
        return by_token

    def _encode(self, windows: Iterable[Int32Array]) -> Iterator[Float32Array]:
        return on_cores(self._read, (tuple(ids.tolist()) for ids in windows))

    def _read_window(self, ids: tuple[int, ...]) -> Float32Array:
        import torch

        if torch.get_num_threads() > 1:  # for this thread of the pool
            torch.set_num_threads(1)
        with torch.inference_mode():
            logits = self._network(input_ids=torch.tensor([ids])).logits[0]
        return np.tensordot(logits.float().softmax(-1).numpy(), self._meanings, 1)


_opened = lru_cache(maxsize=1)(HubModel)  # A command opens its model several times.


def _check(name: str, config: Any) -> None:
    if not any(each.endswith("ForTokenClassification") for each in config.architectures or ()):
        made_for = ", ".join(config.architectures or [config.model_type])
        raise UsageError(f"{name} is not a token-classification model, but {made_for}. It finds no entities.")
    if "O" not in config.id2label.values():
        raise UsageError(
            f"{name} has no tag O, so it is not known which words are no entity. Its config.json must "
            'name its tags under id2label, as in "O", "B-PER", "I-PER".'
        )


def _meanings(tags: dict[int, str]) -> tuple[tuple[str, ...], Float32Array]:
    """The labels, and (tags, labels, 2): what each tag says. IO, IOB, BIOES and BILOU are all read."""
    parsed = {index: match for index, tag in tags.items() if tag != "O" and (match := _TAG.fullmatch(tag))}
    labels = tuple(dict.fromkeys(parsed[index][2] for index in sorted(parsed)))
    meanings = np.zeros((len(tags), len(labels), 2), np.float32)
    for index, match in parsed.items():
        meanings[index, labels.index(match[2]), BEGINS if match[1] in ("B", "S", "U") else CONTINUES] = 1
    return labels, meanings


def _language(source: str) -> str | None:
    """The language that the model's card states, if it states just one."""
    from huggingface_hub import errors, hf_hub_download, metadata_load
    from yaml import YAMLError  # type: ignore[import-untyped]

    try:
        card = Path(source, "README.md") if Path(source).is_dir() else hf_hub_download(source, "README.md")
        stated = (metadata_load(card) or {}).get("language")
    except (OSError, ValueError, YAMLError, errors.EntryNotFoundError):
        return None
    return next((code for code in LANGUAGES if stated in (code, [code])), None)
