"""What a labeller file may say."""

import re
import tomllib
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError

from spanwright.errors import InputError, UsageError
from spanwright.io.files import read_text
from spanwright.model.outside.protocol import PASSAGE_CHARACTERS
from spanwright.settings import Label, Settings, fault_messages

TEMPLATE = Path(__file__).with_name("labeller.toml")
_REMOTE_REQUESTS = 1000


def _url(url: str) -> str:
    parts = urlsplit(url := url.strip())
    if parts.username is not None or parts.query or parts.fragment:
        raise ValueError("leave out any password or query; a key belongs in the variable key_variable names")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give the server's whole address, such as http://127.0.0.1:8080/v1")
    return url.rstrip("/").removesuffix("/chat/completions")


def _model(name: str) -> str:
    if not name.strip():
        raise ValueError("give the name by which the server knows the language model")
    return name.strip()


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("give the name of an environment variable, in capitals, and not the key itself")
    return name


class Labeller(Settings):
    url: Annotated[str, AfterValidator(_url)]
    model: Annotated[str, AfterValidator(_model)]
    labels: dict[Label, str] = Field(min_length=1)
    key_variable: Annotated[str, AfterValidator(_variable)] | None = None
    language: str | None = Field(default=None, pattern="^[a-z]{2,3}$")
    instructions: str = ""
    examples: Path | None = None
    max_examples: NonNegativeInt = 3
    max_requests: NonNegativeInt | None = None
    parallel: int = Field(default=4, ge=1, le=256)
    timeout: PositiveFloat = 120
    retries: NonNegativeInt = 4
    passage_characters: PositiveInt = PASSAGE_CHARACTERS
    request: dict[str, Any] = Field(default={"temperature": 0, "max_tokens": 1024})

    @property
    def is_local(self) -> bool:
        """Whether the server is on this machine."""
        host = urlsplit(self.url).hostname or ""
        try:
            return ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    @property
    def cap(self) -> int | None:
        """The most requests in one run."""
        return _REMOTE_REQUESTS if self.max_requests is None and not self.is_local else self.max_requests


def read_labeller(path: Path) -> Labeller:
    if not path.is_file():
        raise UsageError(f"{path} does not exist. Check the path; `spanwright init` writes a labeller.toml.")
    try:
        table = tomllib.loads(read_text(path))
        if "url" not in table:
            raise UsageError(
                f"{path} has no url, so it is neither a model nor a labeller file. Give a trained model, or "
                "add the address of a language model's server."
            )
        return Labeller.model_validate(table)
    except InputError as error:
        raise UsageError(str(error)) from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: not valid TOML: {error}.") from None
    except ValidationError as error:
        raise UsageError("\n".join(f"{path}: {fault}" for fault in fault_messages(error))) from None
