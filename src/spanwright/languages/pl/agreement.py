"""Agreement in case, number and gender. A tagger of another language is read in these Polish terms too."""

from collections.abc import Collection, Sequence

CASES = ("nom", "gen", "dat", "acc", "inst", "loc")
NUMBERS = ("sg", "pl")
GENDERS = ("m1", "m2", "m3", "f", "n")
# Universal Dependencies' names for them.
_VALUES = {"Ins": "inst", "Sing": "sg", "Plur": "pl", "Ptan": "pl", "Fem": "f", "Neut": "n"}
_MASCULINE = {"Hum": ("m1",), "Nhum": ("m2",), "Inan": ("m3",)}


def agreement_bits(cases: Collection[str], numbers: Collection[str], genders: Collection[str]) -> int:
    """A bit for each case, number and gender together. Words agree if they share a bit.

    A category that is not stated, or has a value that is not listed here, agrees with everything.
    """

    def indexes(values: Collection[str], known: Sequence[str]) -> Sequence[int]:
        return [index for index, value in enumerate(known) if value in values] or range(len(known))

    return sum(
        1 << (case * len(NUMBERS) + number) * len(GENDERS) + gender
        for case in indexes(cases, CASES)
        for number in indexes(numbers, NUMBERS)
        for gender in indexes(genders, GENDERS)
    )


NOMINATIVE, GENITIVE = agreement_bits(["nom"], (), ()), agreement_bits(["gen"], (), ())
SINGULAR = agreement_bits((), ["sg"], ())


def categories_of(morphology: str) -> tuple[tuple[str, ...], ...]:
    """Read the cases, numbers and genders in Universal Dependencies' features, as "Case=Ins|Number=Sing"."""
    features = dict(feature.split("=", 1) for feature in morphology.split("|") if "=" in feature)
    cases, numbers, genders = (
        tuple(_VALUES.get(value, value.lower()) for value in features.get(category, "").split(",") if value)
        for category in ("Case", "Number", "Gender")
    )
    if genders == ("masc",):
        genders = _MASCULINE.get(features.get("Animacy", ""), ("m1", "m2", "m3"))
    return cases, numbers, genders
