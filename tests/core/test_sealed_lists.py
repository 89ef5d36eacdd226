"""A saved list finds its entries and cannot be listed. The names are invented."""

import random

import numpy as np
import pytest
from safetensors.numpy import load_file

import spanwright
from spanwright.kernels import mix
from spanwright.knowledge.gazetteers.exact import tokenize_entries
from spanwright.knowledge.gazetteers.sealed import load_table, one_way_keys, sealed_table
from spanwright.text.phrases import beginning_keys, find_phrases, phrase_keys
from spanwright.text.tokens import tokenize

HAN = "".join(map(chr, range(0x4E00, 0x4E00 + 3000)))
KEYS = tokenize(HAN).words
SECRETS = sorted("".join(random.Random(seed).choices(HAN, k=5 + seed % 4)) for seed in range(30))
MULTIPLIER = 0x2545F4914F6CDD1D


def extended(key):
    """The hash of a beginning followed by each character."""
    keys = (KEYS + np.array([key + 1])) * MULTIPLIER
    return keys ^ ((keys >> 32) & 0xFFFFFFFF)


def spell_out(is_stored, may_go_on, most_beginnings=2000):
    """The attack: try every character after every beginning that the table lets pass, the longest first."""
    found, pending = set(), [("", 0)]
    for _ in range(most_beginnings):
        if pending:
            text, key = pending.pop()
            keys = extended(key)
            found |= {text + HAN[index] for index in np.flatnonzero(is_stored(keys))}
            if len(text) < 7:
                pending += [(text + HAN[index], keys[index]) for index in np.flatnonzero(may_go_on(keys))]
    return found


def among(stored):
    stored = np.sort(stored)
    return lambda keys: stored.take(stored.searchsorted(keys), mode="clip") == keys


def plain_hashes(entries):
    """Those of the whole entries, and those of their beginnings."""
    tokens, rows = tokenize_entries([(entry, 0) for entry in entries])
    return phrase_keys(tokens.words, rows), beginning_keys(tokens.words, rows)


def trained(folder, **keys):
    gold = spanwright.Document("原告林晚舟。", (spanwright.Span(2, 5, "PERSON", "林晚舟"),))
    (folder / "clients.txt").write_text("\n".join(SECRETS), "utf-8")
    settings = {f"gazetteer_defaults.{key}": value for key, value in keys.items()}
    spanwright.train(
        gold=[gold],
        gazetteer=f"PERSON={folder / 'clients.txt'}",
        output=folder / "model",
        set=settings | {"training.report": False},
    )
    return load_file(folder / "model/weights.safetensors"), (folder / "model/README.md").read_text("utf-8")


def test_the_attack_lists_a_table_of_prefixes_as_format_1_stored_it():
    assert sorted(spell_out(*map(among, plain_hashes(SECRETS)))) == SECRETS


@pytest.mark.parametrize(("keys", "prefix"), [({}, "source0/any_case."), ({"weigh": True}, "source0/")])
def test_the_attack_finds_nothing_in_a_saved_model(tmp_path, keys, prefix):
    tensors, card = trained(tmp_path, **keys)
    table = load_table(tensors, prefix)
    is_entry = among(table.keys[table.values >= 0])

    def passes(keys):
        return table.may_go_on[keys & (len(table.may_go_on) - 1)]

    assert not spell_out(lambda keys: is_entry(one_way_keys(keys)), passes)
    assert passes(extended(0)).mean() > 0.1
    # No array holds the plain hash of an entry or a prefix, which could be run backwards.
    plain = np.concatenate(plain_hashes(SECRETS))
    assert not any(np.isin(plain, each).any() for each in tensors.values())
    # A right guess is still confirmed, which is what the card warns of.
    key = 0
    for word in tokenize(SECRETS[0]).words:
        key = mix(key, word)
    assert is_entry(one_way_keys(np.array([key])))
    assert "This model carries these lists: clients.txt" in card


def test_a_list_for_training_teaches_the_model_and_is_left_out(tmp_path):
    raw = [spanwright.Document(f"The ship {name} sailed.") for name in ("Marram", "Osprey", "Lapwing")]
    (tmp_path / "ships.txt").write_text("Marram\nOsprey\nLapwing\n")
    model = spanwright.train(
        raw=raw,
        gazetteer=f"SHIP={tmp_path / 'ships.txt'}",
        output=tmp_path / "model",
        set={"gazetteer_defaults.use": "training"},
    )
    assert [span.text for span in model("The ship Gannet sailed.").spans] == ["Gannet"]
    assert not any(name.startswith("source") for name in load_file(tmp_path / "model/weights.safetensors"))
    assert "ships.txt" not in (tmp_path / "model/README.md").read_text("utf-8")


@pytest.mark.parametrize("count", [0, 1, 5, 300])
def test_sealing_changes_no_match(count):
    chance = random.Random(count)
    texts = ["".join(chance.choices(HAN[:4], k=chance.randint(1, 5))) for _ in range(count)]
    entries = [(text, number % 3) for number, text in enumerate(texts)]
    listed, rows = tokenize_entries(entries)
    table, values = sealed_table(listed.words, rows), {}
    for text, value in dict.fromkeys(entries):
        values.setdefault(text, []).append(value)
    for length in (0, 1, 2, 2000):
        tokens = tokenize("".join(chance.choices([*HAN[:5], "\n\n"], k=length)))
        expected = [
            [first, last + 1, value]
            for first in range(len(tokens))
            for last in range(first, min(first + 5, len(tokens)))
            for value in values.get(tokens.text[tokens.starts[first] : tokens.ends[last]], ())
        ]
        assert find_phrases(table, tokens.words, tokens.gaps).tolist() == expected
