"""Telling a text's language by its commonest words."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from spanwright.text.tokens import UPPER, Tokens, tokenize


class Language(NamedTuple):
    name: str
    scripts: tuple[str, ...]
    common_words: str  # for a script without spaces, characters


def _latin(name: str, common_words: str) -> Language:
    return Language(name, ("Latin",), common_words)


LANGUAGES = {
    "zh": Language("Chinese", ("Han",), "的 了 是 在 和 有 不 为 為 这 這 与 與 于 於 对 對 其 及 并"),
    "ja": Language("Japanese", ("Han", "Kana"), "の に は を た が で て と し れ る い か な"),
    "ko": Language("Korean", ("Hangul",), "이 다 는 에 을 의 고 가 지 하 한 로 서 은 를"),
    "en": _latin(
        "English", "the of and to in a is was that for with on by it as at from his her this were not"
    ),
    "pl": _latin("Polish", "w i z na się nie do że to jest o a od po przez dla oraz jak ale który jego roku"),
    "cs": _latin("Czech", "v a se na je že s z do o k ve pro jako který byl podle není také nebo jsou"),
    "de": _latin(
        "German", "der die und das in von zu den mit ist des nicht im auf für dem ein eine sich aus"
    ),
    "nl": _latin("Dutch", "de het een van en in is dat op te voor met niet zijn aan ook bij werd door"),
    "sv": _latin("Swedish", "och att i en som det är av för på med till den har inte ett om från"),
    "fr": _latin("French", "de la le les et des en du un une est que qui dans pour par au sur pas il à a"),
    "es": _latin("Spanish", "de la el en y que los del las se por un una con para es su al a fue no"),
    "pt": _latin("Portuguese", "de a o que e do da em um uma para com não os no na por dos ao foi se"),
    "it": _latin("Italian", "di e il la che in a per un una del della è non con le si nel dei gli sono"),
    "tr": _latin("Turkish", "ve bir bu ile için da de olarak olan daha gibi çok sonra kadar göre"),
    "ru": Language("Russian", ("Cyrillic",), "и в не на что с по как это к из от для был его о также"),
    "uk": Language("Ukrainian", ("Cyrillic",), "і в не на що з та до як це у від для був його про також"),
}
_SAMPLE_TOKENS = 500_000
_LEAST_SHARE = 0.04
# A second language with this share of the first one's evidence makes the text mixed.
_MIXED = 0.15
_LEAST_KNOWN = 0.2


@cache
def common_words(code: str) -> Tokens:
    return tokenize(LANGUAGES[code].common_words)


def language_of(texts: Sequence[Tokens]) -> str | None:
    """The code of the texts' language, or None unless it is plainly one of ``LANGUAGES``."""
    step = 1 + sum(map(len, texts)) // _SAMPLE_TOKENS
    sample = [tokens.words[tokens.kinds != UPPER][::step] for tokens in texts]
    words = np.sort(np.concatenate([np.zeros(0, np.int64), *sample]))
    counts = {
        code: words.searchsorted(common_words(code).words, "right")
        - words.searchsorted(common_words(code).words)
        for code in LANGUAGES
    }
    best = max(counts, key=lambda code: counts[code].sum())
    if counts[best].sum() <= _LEAST_SHARE * len(words) or np.count_nonzero(counts[best]) < 3:
        return None
    for code in counts.keys() - {best}:
        telling = counts[code][~np.isin(common_words(code).words, common_words(best).words)]
        # One frequent word is no language: Japanese shares 的 with Chinese, and English texts have "et".
        if telling.sum() - telling.max() > _MIXED * counts[best].sum():
            return None
    return best


def language_known_best(shares: Mapping[str, float]) -> tuple[str | None, list[str]]:
    """A model's language, if one stands out, and its scripts, from its share of each one's common words."""
    second, best = sorted(shares, key=shares.__getitem__)[-2:]
    known = [code for code, share in shares.items() if share >= max(_LEAST_KNOWN, 0.75 * shares[best])]
    scripts = [script for code in known for script in LANGUAGES[code].scripts]
    return best if best in known and second not in known else None, scripts
