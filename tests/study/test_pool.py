import random
from collections import Counter
from contextlib import ExitStack

import pytest
from study_support import RIGHT, crowd_rows, import_rows, make_study

from editval.study.database import Database
from editval.study.folder import Check
from editval.study.site.pool import HOLD_SECONDS, Pool


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def make_pool(tmp_path, clock):
    with ExitStack() as stack:

        def make(per_rater=None, **options):
            design = make_study(tmp_path, **options)
            return Pool(design, stack.enter_context(Database(tmp_path / "study")), per_rater, clock)

        yield make


def step(pool, rater, checks=RIGHT.get):
    turn = pool.next_turn(rater)
    if turn.task:
        assert pool.rate(rater, turn.ticket, checks(turn.task.kind) if isinstance(turn.task, Check) else (2, 2, 2))
    return turn.task


def finish(pool, rater, **options):
    return list(iter(lambda: step(pool, rater, **options), None))


def test_raters_in_any_interleaving_give_each_item_its_number_and_no_more(make_pool):
    pool = make_pool(photos=4)
    raters, dice = [pool.admit("link") for _ in range(7)], random.Random(0)
    while raters:
        rater = dice.choice(raters)
        if dice.random() < 0.3:
            pool.next_turn(rater)  # looks, and answers later
        elif step(pool, rater) is None:
            raters.remove(rater)
    counts = Counter(rating.item for rating in pool.ratings())
    assert {counts[item.id] for item in pool.design.items} == {3}


def test_each_rater_has_an_order_of_their_own_with_checks_spread_through_it(make_pool):
    pool = make_pool(photos=15, per_type=None)
    raters = [pool.admit("link") for _ in range(2)]
    promised = pool.next_turn(raters[0]).total
    first, second = (finish(pool, rater) for rater in raters)
    assert len(first) == len({task.id for task in first}) == promised == 65
    assert [t for t in first if not isinstance(t, Check)] != [t for t in second if not isinstance(t, Check)]
    assert {task.kind for task in first[:8] if isinstance(task, Check)} == {"unchanged", "ruined"}


def test_the_least_rated_items_come_first(make_pool):
    pool = make_pool(per_rater=4, checks=0)
    first, second = ({task.id for task in finish(pool, pool.admit("link"))} for _ in range(2))
    assert len(first) == len(second) == 4
    assert not first & second


def test_an_abandoned_item_returns_to_the_pool(make_pool, clock):
    pool = make_pool(raters=1, checks=0)
    gone, other = pool.admit("link"), pool.admit("link")
    held = pool.next_turn(gone)
    assert pool.next_turn(gone) == held
    assert held.task not in finish(pool, other)
    clock.now += HOLD_SECONDS
    assert finish(pool, other) == [held.task]
    assert pool.next_turn(gone).task is None
    assert pool.rate(gone, held.ticket, (0, 0, 0))
    assert len(pool.ratings()) == 9


def test_a_late_answer_is_still_taken(make_pool, clock):
    pool = make_pool(raters=1, checks=0)
    slow = pool.admit("link")
    held = pool.next_turn(slow)
    clock.now += HOLD_SECONDS
    finish(pool, pool.admit("link"))
    assert pool.rate(slow, held.ticket, (0, 0, 0))
    assert len(pool.ratings()) == 9


def test_a_second_submit_replaces_the_answers_and_keeps_the_time(make_pool, clock):
    pool = make_pool()
    rater = pool.admit("link")
    turn = pool.next_turn(rater)
    for answers in ((1, 1, 1), (3, 2, 1)):
        clock.now += 9
        pool.rate(rater, turn.ticket, answers)
    assert [(rating.answers, rating.seconds) for rating in pool.ratings()] == [((3, 2, 1), 9)]


@pytest.mark.parametrize(("keep_flagged", "left"), [(False, 12), (True, 0)])
def test_a_flagged_raters_items_need_another_rater(make_pool, keep_flagged, left):
    pool = make_pool(raters=1, keep_flagged=keep_flagged)
    finish(pool, pool.admit("link"), checks=lambda kind: (3, 3, 3))
    assert len(finish(pool, pool.admit("link"))) == left


def test_an_overruling_gives_a_raters_items_to_others_or_takes_them_back(make_pool):
    pool = make_pool(raters=1)
    finish(pool, first := pool.admit("link"))
    pool.overrule(first.id, False)
    assert pool.next_turn(pool.admit("link")).total == 12
    pool.overrule(first.id, None)
    assert pool.next_turn(pool.admit("link")).task is None


def test_a_page_replaces_only_the_answers_that_it_knows_of(make_pool):
    pool = make_pool()
    rater = pool.admit("link")
    ticket = pool.next_turn(rater).ticket
    attempts = [((1, 1, 1), None), ((1, 1, 1), None), ((2, 2, 2), None), ((3, 3, 3), (1, 1, 1)), ((0, 0, 0), (1, 1, 1))]
    assert [pool.rate(rater, ticket, new, only_over=[old]) for new, old in attempts] == [True, True, False, True, False]
    assert [rating.answers for rating in pool.ratings()] == [(3, 3, 3)]


def test_results_imported_meanwhile_count(make_pool, tmp_path):
    pool = make_pool(raters=1)
    rater = pool.admit("link")
    step(pool, rater)
    import_rows(tmp_path / "study", crowd_rows(pool.design, "careless", lambda _: (3, 3, 3), lambda _: (3, 3, 3)))
    assert pool.next_turn(rater).total == 12
    import_rows(tmp_path / "study", crowd_rows(pool.design, "careful", lambda _: (3, 3, 3)))
    assert pool.next_turn(pool.admit("link")).task is None
