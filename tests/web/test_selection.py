import spanwright
from spanwright.project.review_database import document_key
from spanwright.training.active_learning import Queue, worth


def pool_of(texts):
    return {document_key(text): text for text in texts}


def drain(queue, pool):
    done = []
    while key := queue.next(
        done, *(sum(queue.part(each) == part for each in done) for part in ("gold", "dev"))
    ):
        done.append(key)
        queue.remember([pool[key]])
    return done


def test_a_doubtful_text_is_worth_more_than_a_familiar_or_an_empty_one(model_folder, cases):
    model = spanwright.load(model_folder)
    doubtful = worth(model, "A letter from Zed Quillon reached Orla Brightwater, and Miss Oakmere too.")
    assert doubtful > 3 * max(worth(model, cases[0].text), worth(model, "the rent and the roof"))
    assert worth(model, " \n") == 0


def test_disagreement_counts_as_far_as_the_rule_can_be_trusted(cases, tmp_path):
    gains = []
    for pattern in (r"(?:Claimant:|witness) (\w+ \w+)", r"the (\w+ \w+)"):
        (tmp_path / "spanwright.toml").write_text(f"[[rules]]\nlabel = 'PERSON'\npattern = '{pattern}'")
        model = spanwright.train(tmp_path, gold=cases, set={"training.report": False})
        gains.append(
            worth(model, "It concerns a witness the rent roof lease.") - worth(model, "It concerns a lease.")
        )
    assert gains[0] > 3 * abs(gains[1])


def test_the_ranking_decides_gold_and_has_no_say_in_dev(cases):
    pool, orders = pool_of(each.text for each in cases), []
    for sign in (1, -1):
        queue = Queue(pool, 0.2)
        worths = {key: 100 + sign * number for number, key in enumerate(pool)}
        queue.rank(worths)
        order = drain(queue, pool)
        gold = [key for key in order if queue.part(key) == "gold"]
        assert gold == sorted(gold, key=worths.get, reverse=True) and len(order) == len(pool)
        orders.append([(place, key) for place, key in enumerate(order) if queue.part(key) == "dev"])
    assert orders[0] == orders[1]
    assert [place for place, _ in orders[0]] == list(range(2, 40, 5))


def test_near_duplicates_come_last_but_do_come(cases):
    copies = [f"{cases[0].text} Copy {number}" for number in range(250)]
    pool = pool_of([*copies, *(each.text for each in cases[1:4])])
    queue = Queue(pool, 0)
    queue.rank({document_key(text): 1 for text in copies})
    order = [pool[key] for key in drain(queue, pool)]
    assert len(order) == len(pool)
    assert sum(text in copies for text in order[:4]) == 1
