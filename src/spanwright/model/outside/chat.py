"""One request to a server with OpenAI's chat API, and all that can go wrong with it.

The client tries again after a timeout, a lost connection, 408, 409, 429 and 5xx, and heeds Retry-After.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from spanwright.errors import UsageError
from spanwright.model.outside.labeller import Labeller
from spanwright.model.outside.protocol import Unanswered

if TYPE_CHECKING:
    import openai

# How OpenAI, llama.cpp (in two ways) and vLLM say that the context is too short. They share no code for it.
_TOO_LONG = ("context_length_exceeded", "exceed_context_size_error", "context size", "maximum context length")
_LONGEST_CAUSE = 300


class TooLong(Unanswered):
    """A request did not fit the model's context."""


class _Message(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]


class Chat:
    def __init__(self, settings: Labeller, file: Path) -> None:
        self._settings, self._file = settings, file
        self._key = os.environ.get(settings.key_variable, "").strip() if settings.key_variable else None
        if self._key is not None and not (self._key and self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{file}: the variable that key_variable names holds no key. Set it first.")
        self._clients: dict[int, openai.OpenAI] = {}  # by process, since a fork must not share connections

    def ask(self, messages: list[Any], schema: dict[str, Any]) -> str:
        """Give the reply's content. Raise ``UsageError`` for a fault that every other request would meet."""
        import openai

        settings = self._settings
        try:
            response = self._client().chat.completions.with_raw_response.create(
                model=settings.model,
                messages=messages,
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "entities", "strict": True, "schema": schema},
                },
                extra_body=settings.request,
            )
            choice = msgspec.json.decode(response.content, type=_Completion).choices[0]
        except openai.APITimeoutError:
            raise Unanswered(
                f"no reply came in {settings.timeout:g} seconds; "
                f"raise timeout or lower parallel in {self._file.name}"
            ) from None
        except openai.APIConnectionError:
            raise self._stop("cannot be reached. Start it, or check url") from None
        except openai.APIStatusError as error:
            raise self._explained(error) from None
        except (ValueError, IndexError):
            raise Unanswered("the server's reply is not a chat completion") from None
        if choice.finish_reason == "length":
            raise Unanswered(
                f"the reply was cut off; "
                f"lower passage_characters or raise request.max_tokens in {self._file.name}"
            )
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise Unanswered("the language model refused to answer")
        return choice.message.content or ""

    def _client(self) -> "openai.OpenAI":
        import openai

        if os.getpid() not in self._clients:
            self._clients[os.getpid()] = openai.OpenAI(
                base_url=self._settings.url,
                api_key=self._key or "none",  # or the client would send OPENAI_API_KEY to any server
                timeout=self._settings.timeout,
                max_retries=self._settings.retries,
                # Text goes to the stated address alone, and what is for this machine passes no proxy.
                http_client=openai.DefaultHttpxClient(
                    follow_redirects=False, trust_env=not self._settings.is_local
                ),
            )
        return self._clients[os.getpid()]

    def _explained(self, error: "openai.APIStatusError") -> Exception:
        status = error.status_code
        said = str(
            error.body.get("message", error.body) if isinstance(error.body, dict) else error.body or ""
        )
        if status in (401, 403):  # Its words are left out, since they may quote the key.
            return self._stop(f"refuses the key (status {status}). Check key_variable")
        said = " ".join((said.replace(self._key, "...") if self._key else said).split())
        cause = f"status {status}: {said[:_LONGEST_CAUSE]}".removesuffix(": ")
        if status == 413 or any(sign in f"{error.code} {error.type} {said}".lower() for sign in _TOO_LONG):
            return TooLong(f"the request is too long for the model's context ({cause})")
        if status in (402, 429):
            return self._stop(f"takes no more requests for now ({cause}). Try later, or lower parallel")
        if status < 400 or status in (404, 405):
            return self._stop(f"does not serve this model there ({cause}). Check url and model")
        return Unanswered(f"the server answered with {cause}")

    def _stop(self, fault: str) -> UsageError:
        return UsageError(
            f"The server {self._settings.url} {fault} in {self._file}. Replies so far are kept."
        )
