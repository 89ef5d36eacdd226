"""From attributes to hashed features. A feature is a template filled with up to three attribute values."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from spanwright.kernels import BoolArray, Int32Array, indexes_of, inner_kernel, kernel, text_key
from spanwright.kernels.simd import (
    LANES,
    aligned,
    any_above,
    gather,
    integers,
    load,
    maximum,
    minimum,
    store,
)
from spanwright.knowledge.source import Attribute
from spanwright.learners.crf.features import ATTRIBUTES, IS_WORD, PREFIX, REACH
from spanwright.settings import suggest

_SLOT_BITS = 22
SLOTS = 1 << _SLOT_BITS
_PARTS = 3

# Templates for a character of an unspaced script, and for any other token. "word-1 word+0" is a bigram.
CHARACTER_TEMPLATES = (
    "",
    *(f"word{offset:+}" for offset in range(-2, 3)),
    *(f"word{offset:+} word{offset + 1:+}" for offset in range(-3, 3)),
    "word-1 word+0 word+1",
    *("script-2 script-1", "script-1 script+0 script+1", "script+1 script+2 script+3"),
    *("word+0 from_start+0", "word+0 to_end+0"),
    *("gap+0 shape-1", "gap+1 shape+1", "line+0", "line+1"),
    *("pair_rarity-1 pair_rarity+0 pair_rarity+1", "pair_rarity-2 pair_rarity-1 pair_rarity+0"),
    *("run_first+0", "stem_last+0", "stem_last2+0"),
)
WORD_TEMPLATES = (
    "",
    *(f"word{offset:+}" for offset in range(-2, 3)),
    *(f"word{offset:+} word{offset + 1:+}" for offset in range(-2, 2)),
    *("shape+0", "shape-1 shape+0", "shape+0 shape+1", "shape-1 shape+0 shape+1"),
    *("word-1 shape+0", "shape+0 word+1", "word+0 shape+0"),
    *("gap+0 shape-1 shape+0", "gap+1 shape+0 shape+1", "line+0", "line+1"),
    *("rarity+0 shape+0", "rarity+0 is_word+0 word-1", "rarity+0 is_word+0 word+1"),
    *("run_first+0", "run_last+0", "before_run+0", "after_run+0"),
    *(f"{affix}+0" for affix in ATTRIBUTES[PREFIX:IS_WORD]),
    *("suffix3-1", "suffix3+1"),
)


class TemplateSet(NamedTuple):
    parts: Int32Array  # the distinct ones: rows of (attribute, distance)
    uses: Int32Array  # (templates, _PARTS): indexes into the parts; an unused one is the index after the last
    seeds: Int32Array
    lexical: int  # how many templates read words, and so have too many features to stay in the cache


# The set for a character of an unspaced script, and the set for any other token.
Templates = tuple[TemplateSet, TemplateSet]


def all_templates(
    chosen: Sequence[str] | None, knowledge: Sequence[Attribute]
) -> tuple[list[str], list[str]]:
    """Templates for characters and for words. The knowledge's attributes are called k0, k1 and so on."""
    characters, words = list(chosen or CHARACTER_TEMPLATES), list(chosen or WORD_TEMPLATES)
    for index, attribute in enumerate(knowledge):
        for offset in attribute.offsets:
            part = f"k{index}{offset:+}"
            if not attribute.gives_answer or abs(offset) < 2:
                characters.append(part)
                words.append(part)
            if attribute.from_matches and not (chosen or attribute.gives_answer) and offset <= 0:
                characters.append(f"{part} pair_rarity-1 pair_rarity+0")
        if attribute.from_matches and not chosen:
            words.append(f"k{index}+0 shape+0 rarity+0")
    return characters, words


def compile_templates(
    template_sets: Sequence[Sequence[str]],
    knowledge_count: int,
    hidden: Collection[str] = (),
    *,
    lexical_first: bool = False,
) -> Templates:
    """Turn templates into arrays. Those that use a ``hidden`` attribute are left out.

    With ``lexical_first`` those that read words come first, so that a tagger can fetch their weights ahead.
    """
    if lexical_first:
        template_sets = [sorted(each, key=_is_lexical, reverse=True) for each in template_sets]
    names = [*ATTRIBUTES, *(f"k{index}" for index in range(knowledge_count))]
    characters, words = (
        _compile_set([each for each in templates if not any(p[:-2] in hidden for p in each.split())], names)
        for templates in template_sets
    )
    return characters, words


def _compile_set(templates: Sequence[str], names: list[str]) -> TemplateSet:
    parts = list(dict.fromkeys(part for template in templates for part in template.split()))
    uses = np.full((len(templates), _PARTS), len(parts), np.int32)
    for row, template in enumerate(templates):
        if len(template.split()) > _PARTS:
            raise ValueError(f"the template {template!r} has more than {_PARTS} parts")
        uses[row, : len(template.split())] = [parts.index(part) for part in template.split()]
    return TemplateSet(
        np.array([_parse_part(part, names) for part in parts], np.int32).reshape(-1, 2),
        uses,
        np.array([text_key(template) for template in templates], np.int32),
        sum(map(_is_lexical, templates)),
    )


def _is_lexical(template: str) -> bool:
    return any(part.startswith(("word", "prefix", "suffix", "stem")) for part in template.split())


def _parse_part(part: str, names: list[str]) -> tuple[int, int]:
    name, offset = part[:-2], part[-2:]
    if offset not in (f"{distance:+}" for distance in range(-REACH, REACH + 1)):
        raise ValueError(f"{part!r} must end in a distance from -{REACH} to +{REACH}, as in word+0")
    if name not in names:
        raise ValueError(f"there is no attribute {name!r}; {suggest(name, list(ATTRIBUTES))}")
    return names.index(name), int(offset)


@kernel
def work_space(templates: TemplateSet) -> tuple[Int32Array, Int32Array]:
    """The ``values`` and ``slots`` for ``hash_features``."""
    values = aligned(len(templates.parts) + 1, LANES, np.int32)
    values[-1] = 1
    return values, aligned(len(templates.seeds), LANES, np.int32)


@kernel
def by_set(unspaced: BoolArray) -> tuple[tuple[int, Int32Array], tuple[int, Int32Array]]:
    """Each set of templates, with its tokens in rows of LANES. The last token is repeated to fill its row.

    Neighbours are quickest to read, so the commoner set gets every token, and the other redoes its own.
    """
    every, rarer, count = np.empty(len(unspaced), np.int32), np.empty(len(unspaced), np.bool_), 0
    for token in range(len(unspaced)):
        every[token], count = token, count + unspaced[token]
    commoner = 0 if 2 * count > len(unspaced) else 1
    for token in range(len(unspaced)):
        rarer[token] = unspaced[token] == commoner
    return (commoner, _in_rows(every)), (1 - commoner, _in_rows(indexes_of(rarer)))


@kernel
def _in_rows(tokens: Int32Array) -> Int32Array:
    filled = np.empty(-(-len(tokens) // LANES) * LANES, np.int32)
    for place in range(len(tokens)):
        filled[place] = tokens[place]
    for place in range(len(tokens), len(filled)):
        filled[place] = tokens[-1]
    return filled.reshape(-1, LANES)


@inner_kernel
def hash_features(
    description: Int32Array,
    groups: Int32Array,
    group: int,
    templates: TemplateSet,
    values: Int32Array,
    slots: Int32Array,
) -> int:
    """For the tokens ``groups[group]``, write a row of ``slots`` for each template, and count the rows.

    A template gives no feature, which is slot zero, if one of its values is zero. It gets no row
    if that is so for all these tokens.
    """
    parts, uses, seeds, _ = templates
    tokens, first = load(groups, group, 0), groups[group, 0]
    neighbours = groups[group, LANES - 1] == first + LANES - 1 > groups[group, LANES - 2]
    for part in range(len(parts)):
        attribute, shift = parts[part, 0], REACH + parts[part, 1]
        if neighbours:
            store(load(description, attribute, first + shift), values, part, 0)
        else:
            store(gather(description, attribute, tokens + shift), values, part, 0)
    count = 0
    for template in range(len(seeds)):
        one = load(values, uses[template, 0], 0)
        two = load(values, uses[template, 1], 0)
        three = load(values, uses[template, 2], 0)
        key = _stir(_stir(_stir(integers(seeds[template]), one), two), three) >> (32 - _SLOT_BITS)
        present = minimum(minimum(one, two), minimum(three, 1))
        store(maximum(key, 1) & (integers(0) - present), slots, count, 0)
        count += any_above(present, 0)
    return count


@kernel
def feature_slots(
    description: Int32Array,
    unspaced: BoolArray,
    first: int,
    templates: Templates,
    slots: Int32Array,
    edges: Int32Array,
) -> None:
    """Hash the features of the tokens from ``first`` on. Token n gets ``slots[edges[n] : edges[n + 1]]``."""
    size = len(edges) - 1
    by_token = np.empty((size, max(len(templates[0].seeds), len(templates[1].seeds))), np.int32)
    counts = np.empty(size, np.int32)
    for which, tokens in by_set(unspaced[first : first + size]):
        groups, chosen = tokens + np.int32(first), templates[which]
        values, hashed = work_space(chosen)
        for group in range(len(groups)):
            rows = hash_features(description, groups, group, chosen, values, hashed)
            for lane in range(LANES):
                token = np.uint32(tokens[group, lane])
                counts[token] = rows
                for row in range(rows):
                    by_token[token, row] = hashed[row, lane]
    count, edges[0] = 0, 0
    for place in range(size):
        for row in range(counts[place]):
            slots[np.uint64(count)] = by_token[place, row]
            count += by_token[place, row] != 0
        edges[place + 1] = count


@inner_kernel
def _stir(key: Any, value: Any) -> Any:
    """A 32-bit hash, since that is what vector instructions multiply quickly. Saved models depend on it."""
    return ((key ^ (key >> 15)) + value) * 0x9E3779B1
