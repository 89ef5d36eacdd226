"""A CRF's scores taken apart by feature, for explanations."""

from collections.abc import Iterator, Sequence
from copy import copy

from spanwright.kernels import Float32Array, Int32Array
from spanwright.knowledge.source import Attribute
from spanwright.learners.crf.tagger import CrfTagger
from spanwright.learners.crf.templates import compile_templates
from spanwright.text.tokens import Tokens


def scores_by_template(
    tagger: CrfTagger, tokens: Tokens, attributes: Int32Array
) -> Iterator[tuple[str, Float32Array]]:
    """Yield each template with the scores that it alone gives. They add up to the tagger's."""
    sets, single = tagger._template_names, copy(tagger)
    for template in dict.fromkeys(each for templates in sets for each in templates):
        chosen = [[each for each in templates if each == template] for templates in sets]
        single._templates = compile_templates(chosen, tagger._knowledge_count)
        yield template, single.scores(tokens, attributes)


def feature_name(template: str, tokens: Tokens, token: int, knowledge: Sequence[Attribute]) -> str:
    """Name a template's feature at a token by the words that it looks at, or by its knowledge source."""
    parts = []
    for part in template.split():
        attribute, distance = part[:-2], int(part[-2:])
        if attribute[0] == "k" and attribute[1:].isdigit():
            return f"source {knowledge[int(attribute[1:])].name}"
        place, name = token + distance, part.removesuffix("+0")
        if not 0 <= place < len(tokens):
            parts.append(f"{name} (edge of the text)")
            continue
        word = tokens.text[tokens.starts[place] : tokens.ends[place]]
        if attribute.startswith(("prefix", "suffix")):
            length = int(attribute[-1])
            affix = word[:length] if attribute.startswith("prefix") else word[-length:]
            parts.append(f'{name} "{affix}"')
        else:
            parts.append(f'{name} "{word}"' if attribute == "word" else f'{name} of "{word}"')
    return ", ".join(parts) or "bias"
