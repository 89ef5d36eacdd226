"""Case files: the documents of one folder, in which a person has one mask and no name stays in any."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import regex

from spanwright.apps.redaction.files.rewriting import plans_of
from spanwright.apps.redaction.planning.entities import Entity
from spanwright.apps.redaction.planning.finder import key_of
from spanwright.apps.redaction.planning.plan import RedactionPlan
from spanwright.apps.redaction.planning.search import Secret
from spanwright.apps.redaction.planning.styles import Styler
from spanwright.apps.redaction.planning.texts import Text
from spanwright.apps.redaction.policy import Policy
from spanwright.apps.redaction.publishing.ledger import hashed, state_path
from spanwright.apps.redaction.redactor import Redactor
from spanwright.errors import UsageError
from spanwright.formats import ReadOptions
from spanwright.io.atomic import atomic_write
from spanwright.io.files import InputFile

CaseFile = dict[str, Secret]  # What goes from every document of a case, by its key.

_OPENING = 300  # Characters enough to tell a text's language.


class Person(NamedTuple):
    name: str
    spellings: dict[str, Secret]
    chosen_mask: str | None  # By a correction.


class Survey(NamedTuple):
    """What one document, or one row, brings to its case."""

    people: list[Person]  # In order of appearance.
    others: dict[str, Secret]
    masks_in_text: set[str]
    excerpt: str  # Its opening, and whatever in it looks like a mask.


def case_of(source_id: str) -> str | None:
    """Name an input's case, which is its first folder or zip. A file outside all folders has none."""
    first, *rest = PurePosixPath(source_id).parts or ("",)
    return first if rest else None


def survey(redactor: Redactor, source: InputFile, options: ReadOptions) -> list[Survey]:
    """Find the people and identifiers of a file. What is withheld counts too."""
    return [_survey(redactor.policy, texts, plan) for texts, plan in plans_of(redactor, source, options)]


def _survey(policy: Policy, texts: Sequence[Text], plan: RedactionPlan) -> Survey:
    entities, secrets = plan.entities, plan.search.secrets
    names = [secret.value for key, secret in secrets.items() if key in entities.by_key]
    spellings: dict[Entity, dict[str, Secret]] = {entity: {} for *_, entity in entities.mentions(names)}
    others = {}
    for key, secret in secrets.items():
        if (entity := entities.by_key.get(key)) and entity in spellings and secret.kind == entity.label:
            spellings[entity][key] = secret
        elif not policy.conventions.common_identifier.fullmatch(key):  # A birthday is another's day in court.
            others[key] = secret._replace(replacement=secret.unnumbered)
    people = [
        Person(entity.name, own, next(filter(None, map(plan.chosen_masks.get, own)), None))
        for entity, own in spellings.items()
        if own
    ]
    whole = "\n".join(text.closed for text in texts)
    like_masks = regex.findall(
        rf".{{1,2}}{regex.escape(policy.names.stand_in)}\d*|\b\p{{Lu}}\d+|\[\w+\]", whole
    )
    return Survey(
        people, others, entities.masks_in_text, "|".join([whole[:_OPENING], *sorted({*like_masks})])
    )


@dataclass(eq=False)
class _Member:
    """A person of a case, under the names that its documents use."""

    entity: Entity
    names: list[str] = field(default_factory=list)  # The keys of those that are a document's main one.
    spellings: dict[str, Secret] = field(default_factory=dict)
    mask: str | None = None


class CaseFiles:
    """Gives out the masks of each case, and remembers those that were published in one output folder.

    A name is remembered as a hash, in a file that only its owner can read.
    """

    def __init__(self, policy: Policy, output: Path) -> None:
        self._policy, self._folder = policy, state_path(output, ".cases")

    def join(self, case: str, surveys: Sequence[Survey]) -> CaseFile:
        """Work out what goes from every document of a case, and under which mask."""
        members, published = (
            _members([person for each in surveys for person in each.people]),
            self._read(case),
        )
        given = {member.mask for member in members}
        for member in members:
            earlier = (published.get(hashed(case + key)) for key in member.names)
            member.mask = member.mask or next((mask for mask in earlier if mask and mask not in given), None)
            given.add(member.mask)
        taken = {*published.values(), *filter(None, given)}
        # Beside 陈某1 and 陈某2 a newcomer is 陈某3, and not 陈某.
        taken |= {mask.rstrip("0123456789") for mask in taken}
        taken = taken.union(*(each.masks_in_text for each in surveys))
        styler = Styler(self._policy, [Text(each.excerpt) for each in surveys] or [Text("")], taken)
        masks = styler.for_entities([member.entity for member in members if not member.mask])

        secrets = {key: secret for each in surveys for key, secret in each.others.items()}
        for member in members:
            mask, role = member.mask or masks[member.entity], member.entity.role
            secrets |= {
                key: each._replace(replacement=mask, role=role) for key, each in member.spellings.items()
            }
        return {key: secret._replace(source="another document") for key, secret in secrets.items()}

    def remember(self, case: str, secrets: Mapping[str, Secret]) -> None:
        """Keep a case's masks for the documents that come later. Call it before one is published."""
        before = self._read(case)
        people = {key: each for key, each in secrets.items() if each.kind in self._policy.labels}
        if (
            masks := before | {hashed(case + key): each.replacement for key, each in people.items()}
        ) != before:
            with atomic_write(self._path(case), 0o600) as stream:
                stream.write(json.dumps(masks).encode())

    def _path(self, case: str) -> Path:
        return self._folder / f"{hashed(f'{self._policy.style}/{case}')}.json"

    def _read(self, case: str) -> dict[str, str]:
        try:
            return dict(json.loads(self._path(case).read_bytes()))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError) as error:
            raise UsageError(
                f"{self._path(case)} cannot be read ({error}). It has the masks of the case {case}: "
                "restore it, or delete it and publish the whole case again."
            ) from None


def _members(people: Iterable[Person]) -> list[_Member]:
    """Tell who is who across documents. A shared alias or surname alone does not make two people one."""
    in_order = list(people)
    owners: dict[str, _Member] = {}
    by_main_name: dict[str, _Member] = {}
    for person in sorted(in_order, key=lambda person: -len(key_of(person.name))):
        main, first = key_of(person.name), next(iter(person.spellings.values()))
        known = owners.get(main) or next(filter(None, map(by_main_name.get, person.spellings)), None)
        member = known or _Member(Entity(person.name, first.kind, 1.0, None))
        by_main_name.setdefault(main, member)
        member.names.append(main)
        member.mask = member.mask or person.chosen_mask
        member.entity.roles.update(first.role.split(", ") if first.role else ())
        for key, secret in person.spellings.items():
            if owners.setdefault(key, member) is member:
                member.spellings.setdefault(key, secret)
    return list(dict.fromkeys(by_main_name[key_of(person.name)] for person in in_order))
