"""Choosing a pretrained encoder, and fetching it without running any code of its own."""

import os
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, NamedTuple

import regex

from spanwright.errors import UsageError
from spanwright.languages.en.words import is_english
from spanwright.learners.transformer.memory import check_memory
from spanwright.learners.transformer.pieces import Frame, Splitter
from spanwright.learners.transformer.settings import TransformerSettings

CHINESE, ENGLISH, MULTILINGUAL = (
    "google-bert/bert-base-chinese",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
)
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 500, 2000
# A configuration may name an attention kernel to download, so the plain one is asked for.
_SAFELY: dict[str, Any] = {"trust_remote_code": False, "attn_implementation": "eager"}
_HUB_NAME = regex.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


class Pretrained(NamedTuple):
    name: str  # for the model card: a folder's path is left out
    network: Any
    splitter: Splitter
    frame: Frame
    padding: int
    mask: int | None


def default_encoder(texts: Iterable[str]) -> str:
    sample = " ".join(text[:_SAMPLE_CHARACTERS] for text in islice(texts, _SAMPLE_TEXTS))
    words = regex.findall(r"\p{Han}|[^\P{L}\p{Han}]+", sample.lower())
    han, kana = (len(regex.findall(script, sample)) for script in (r"\p{Han}", r"\p{Hiragana}"))
    if han > 0.7 * len(words) and kana < 0.05 * han:
        return CHINESE
    return ENGLISH if is_english(words) else MULTILINGUAL


def load_encoder(name: str, settings: TransformerSettings) -> Pretrained:
    """Load an encoder that is to be fine-tuned."""
    source = locate_encoder(name, "learner.encoder")
    option = "--set learner.encoder=FOLDER"
    return load_network(source, "AutoModel", _check_trainable, option, settings.window, settings.overlap)


def load_network(
    source: str,
    auto_class: str,
    check: Callable[[str, Any], None],
    folder_option: str,
    window: int,
    overlap: int,
) -> Pretrained:
    """Load a network with one of the library's Auto classes, if ``check`` accepts its configuration."""
    # Left alone, the library reports usage, and asks a service to convert weights that are not safetensors.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    import torch
    import transformers
    from safetensors import SafetensorError

    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        stated, _ = transformers.PreTrainedConfig.get_config_dict(source)
        if "auto_map" in stated and stated.get("model_type") not in transformers.CONFIG_MAPPING:
            raise UsageError(
                f"The encoder {source} comes with code of its own, which Spanwright never runs. "
                "Choose another."
            )
        config = transformers.AutoConfig.from_pretrained(source, **_SAFELY)
        check(source, config)
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        network, loading = getattr(transformers, auto_class).from_pretrained(
            source, config=config, dtype=torch.float32, weights_only=True, output_loading_info=True, **_SAFELY
        )
    except (OSError, ValueError, ImportError, SafetensorError, UnpicklingError) as error:
        raise UsageError(_explained(source, folder_option, error)) from None
    if lacking := [key for key in loading["missing_keys"] if "pooler" not in key]:
        raise UsageError(f"The encoder {source} lacks weights, such as {min(lacking)}. Copy it afresh.")
    if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise UsageError(
            f"The encoder {source} has no tokeniser that gives offsets. It needs a tokenizer.json."
        )

    splitter = Splitter(tokenizer.backend_tokenizer.to_str())
    opening, closing = splitter.specials()
    # RoBERTa and its kin count positions from two.
    room = getattr(config, "max_position_embeddings", 512) - 2 - len(opening) - len(closing)
    overlap = min(overlap, room // 4)
    return Pretrained(
        Path(source).resolve().name if Path(source).is_dir() else source,
        network,
        splitter,
        Frame(opening, closing, min(window, room - 2 * overlap), overlap),
        tokenizer.pad_token_id or 0,
        tokenizer.mask_token_id,
    )


def _check_trainable(name: str, config: Any) -> None:
    import torch
    import transformers

    if type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING or config.is_encoder_decoder:
        raise UsageError(f"{name} is a {config.model_type} model, and not an encoder like BERT or RoBERTa.")
    with torch.device("meta"):
        outline = transformers.AutoModel.from_config(config, **_SAFELY)  # type: ignore[no-untyped-call]
    check_memory(name, outline.num_parameters())


def locate_encoder(name: str, key: str) -> str:
    """The folder or hub name that a project's ``key`` gives. A mistyped path must not become a download."""
    folder = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    if (folder / "config.json").is_file():
        return str(folder)
    if folder.exists():
        raise UsageError(f"{name} is not an encoder's folder: it has no config.json.")
    if not _HUB_NAME.fullmatch(name) or ("/" in name and folder.parent.is_dir()):
        raise UsageError(f"The encoder's folder {name} does not exist. Check {key}.")
    return name


def _explained(name: str, folder_option: str, error: Exception) -> str:
    cause = str(error).strip().partition("\n")[0]
    return (
        f"The encoder {name} cannot be loaded. Check its name and the connection to Hugging Face, or give a "
        f"folder that holds it with {folder_option}. The cause: {cause}"
    )
