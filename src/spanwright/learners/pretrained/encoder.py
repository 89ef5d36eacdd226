"""Fetching a pretrained encoder, and reading its files without PyTorch."""

import io
import json
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors

from spanwright.errors import UsageError
from spanwright.io.progress import Progress
from spanwright.kernels import Float32Array, Int32Array
from spanwright.learners.transformer.encoders import (
    CHINESE,
    ENGLISH,
    MULTILINGUAL,
    default_encoder,
    locate_encoder,
)

_WEIGHTS = "model.safetensors"
_FILES = "config.json", "tokenizer.json", _WEIGHTS
_EMBEDDINGS = ("word_embeddings.weight", "tok_embeddings.weight", "embeddings")
_ROWS_AT_ONCE = 20_000


def encoder_for(language: str | None, texts: Iterable[str]) -> str:
    """The default encoder of a language or, if that is not known, of some texts."""
    return {"en": ENGLISH, "zh": CHINESE}.get(language, MULTILINGUAL) if language else default_encoder(texts)


class Encoder:
    """An encoder on the Hugging Face hub, which is downloaded once, or in a folder."""

    def __init__(self, name: str, progress: Progress) -> None:
        from tokenizers import Tokenizer

        source = locate_encoder(name, "pretrained")
        if Path(source).is_dir():
            self.name = Path(source).resolve().name  # for the model card, so the path is left out
            files = [Path(source, file) for file in _FILES]
            if missing := [file.name for file in files if not file.is_file()]:
                raise UsageError(_lacking(name, missing[0]))
        else:
            self.name, files = name, [_download(name, file, progress) for file in _FILES]
        self._path = files[2]
        try:
            self.config: dict[str, Any] = json.loads(files[0].read_bytes())
            self.tokenizer = Tokenizer.from_buffer(files[1].read_bytes())
            self.tokenizer.no_padding()
            with safetensors.safe_open(self._path, "numpy") as weights:
                self._keys: list[str] = weights.keys()
        except (OSError, ValueError, safetensors.SafetensorError) as error:
            raise UsageError(f"The encoder {name} is damaged ({error}). Copy it afresh.") from None

    def weight(self, *endings: str, rows: slice | None = None) -> Float32Array:
        """The array whose name has one of these endings, or some of its rows."""
        key = next((key for key in self._keys if key.endswith(endings)), None)
        if key is None:
            raise UsageError(f"{self.name} is not an encoder like BERT or RoBERTa: it has no {endings[0]}.")
        with safetensors.safe_open(self._path, "numpy") as weights:
            if (kind := weights.get_slice(key).get_dtype()) not in ("F16", "F32"):
                raise UsageError(f"The encoder {self.name} holds {kind} weights. Save it as float32.")
            return np.asarray(weights.get_slice(key)[rows] if rows else weights.get_tensor(key), np.float32)

    def embeddings(self) -> Float32Array:
        """The input vector of each word piece."""
        return self.weight(*_EMBEDDINGS)

    def embeddings_of(self, ids: Int32Array) -> Float32Array:
        """The input vectors of pieces in ascending order. Reading a part at a time saves a gigabyte."""
        parts = np.split(ids, np.flatnonzero(np.diff(ids // _ROWS_AT_ONCE)) + 1)
        return np.concatenate(
            [
                self.weight(*_EMBEDDINGS, rows=slice(int(part[0]), int(part[-1]) + 1))[part - part[0]]
                for part in parts
            ]
        )

    @cached_property
    def cased(self) -> bool:
        """Whether it tells capitals from small letters."""
        return self._normalised("A") != self._normalised("a")

    def pieces(self) -> dict[int, str]:
        """The text of each piece by its id. One that opens a word starts with a space."""
        tokenizer = self.tokenizer
        specials = tokenizer.get_added_tokens_decoder()
        ids = [id for id in sorted(tokenizer.get_vocab().values()) if id not in specials]
        # Vocabularies mark the start of a word in several ways. After another piece, all decode to a space.
        anchor = tokenizer.encode("a", add_special_tokens=False).ids
        skipped = len(tokenizer.decode(anchor))
        texts = (tokenizer.decode([*anchor, id])[skipped:] for id in ids)
        # BERT spaces out Han characters, so its pieces in which one continues a word were never trained.
        spaces_han = " 中 " in self._normalised("a中a")
        return {
            id: text
            for id, text in zip(ids, texts, strict=True)
            if text.split() == [text.removeprefix(" ")]
            and "\ufffd" not in text
            and not (spaces_han and "\u3400" <= text[0] <= "\u9fff")
        }

    def _normalised(self, text: str) -> str:
        normalizer = self.tokenizer.normalizer
        return str(normalizer.normalize_str(text)) if normalizer else text


def _download(name: str, file: str, progress: Progress) -> Path:
    """Download a file, or take it from the cache without asking the hub."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        if isinstance(cached := try_to_load_from_cache(name, file), str):
            return Path(cached)
        step = f"Downloading {name}, in MB"
        told = progress if file == _WEIGHTS else Progress()
        return Path(hf_hub_download(name, file, tqdm_class=_bar(partial(told.tell, step))))
    except errors.RemoteEntryNotFoundError:
        raise UsageError(_lacking(name, file)) from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise UsageError(
            f"Hugging Face has no open model called {name}, and there is no such folder. Check `pretrained`."
        ) from None
    # The client lets errors of its HTTP library through, and those of its Xet storage as RuntimeError.
    except (OSError, RuntimeError, errors.HTTPError) as error:  # type: ignore[attr-defined]
        cause = str(error).strip().partition("\n")[0]
        raise UsageError(
            f"The encoder {name} cannot be downloaded from Hugging Face. If this machine is offline, run\n"
            f"  hf download {name} {' '.join(_FILES)} --local-dir encoder\n"
            "on another, copy that folder here and train with --set pretrained=encoder. Or do without it: "
            f"--set pretrained=false. The cause: {cause}"
        ) from None


def _bar(tell: Callable[[int, int], None]) -> Any:
    """A progress bar for the hub's client that draws nothing, and tells the megabytes done and in all."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        furthest = 0  # the client may keep two bars for one file

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"file": io.StringIO()})

        def display(self, *_: Any, **__: Any) -> None:
            if self.total:
                Bar.furthest = max(Bar.furthest, int(self.n))
                tell(Bar.furthest >> 20, max(int(self.total), Bar.furthest) >> 20)

    return Bar


def _lacking(name: str, file: str) -> str:
    return f"The encoder {name} has no {file}. `pretrained` needs one that has {', '.join(_FILES)}."
