"""Copied history and inherited totals count once, whichever file is read first."""

from itertools import permutations

import pytest

from tests.support.transcripts import Transcript, by_session, take_in, totals


def read_in_turn(home, transcripts):
    for each in transcripts:
        each.save()
        take_in(home)


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("marked", [True, False])
def test_a_chain_of_forks_keeps_each_fact_with_its_maker(home, order, marked):
    first = Transcript("c").prompt().tool().response(1000)
    second = first.fork("b", marked).prompt().tool().response(2000)
    third = second.fork("a", marked).turn(4000)
    read_in_turn(home, [(first, second, third)[n] for n in order])
    assert by_session(home) == {"c": 1100, "b": 2100, "a": 4000}
    assert by_session(home, "COUNT(*)", "runs") == {"c": 1, "b": 1, "a": 1}
    assert by_session(home, "SUM(calls)", "tools") == {"c": 1, "b": 1}


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_each_fork_keeps_only_its_own_side_calls(home, order):
    first = Transcript("c").turn(100).total(101, 10)
    second = first.fork("b").turn(200).total(101 + 202, 20)
    third = second.fork("a").turn(400).total(101 + 202 + 404, 30)
    first.at = third.at
    first.turn(800).total(101 + 808, 20)  # The parent is resumed later.
    read_in_turn(home, [(first, second, third)[n] for n in order])
    assert by_session(home) == {"c": 909, "b": 202, "a": 404}
    assert totals(home)["side_tokens"] == 15


def test_a_fork_whose_parent_is_gone_counts_its_copies_and_no_inherited_total(home):
    Transcript("one").turn(100).fork("two").turn(200).total(5000, 20).save()
    assert by_session(home) == {"two": 300}


def test_a_fork_of_a_session_that_was_still_going_has_no_known_inheritance(home):
    parent = Transcript("one").turn(100).total(100, 10).turn(200).save()
    parent.fork("two").turn(400).total(750, 30).save()
    assert by_session(home) == {"one": 300, "two": 400}


@pytest.mark.parametrize("backwards", [False, True])
def test_unmarked_copies_never_let_a_total_count_twice(home, backwards):
    parent = Transcript("one").turn(100).total(150, 10)
    fork = parent.fork("two", marked=False).turn(200).total(350, 20)
    read_in_turn(home, [fork, parent] if backwards else [parent, fork])
    assert by_session(home) == {"one": 100, "two": 200}


@pytest.mark.parametrize("backwards", [False, True])
def test_a_copy_with_the_final_count_corrects_the_original(home, backwards):
    parent = Transcript("one").prompt().response(output=1, stop=None)
    fork = parent.fork("two").response(output=900, id=parent.lines[-1]["message"]["id"]).turn()
    read_in_turn(home, [fork, parent] if backwards else [parent, fork])
    assert by_session(home, "SUM(output)") == {"one": 900, "two": 10}


@pytest.mark.parametrize("id", ["gw", "chatcmpl-" + "0" * 24])
def test_a_gateways_one_id_is_told_apart_across_sessions_but_not_in_copies(home, id):
    one = Transcript("one").prompt().response(id=id).prompt().response(200, id=id).save()
    one.fork("copy", marked=False).prompt().response(400, id=id).save()
    Transcript("other", start=one.at + 5).prompt().response(id=id).save()
    assert by_session(home) == {"one": 300, "copy": 400, "other": 100}


def test_a_gateway_that_reports_the_input_only_at_the_end_counts_once(home):
    Transcript().prompt().response(0, 1, id="gw", stop=None).response(700, 50, id="gw").save()
    assert (totals(home)["requests"], totals(home)["input"], totals(home)["output"]) == (1, 700, 50)


def test_a_total_that_names_the_model_otherwise_adds_only_the_difference(home):
    Transcript().turn(100).total(130, 10, model="us.anthropic.claude-sonnet-4-6-v1:0").save()
    assert (totals(home)["input"], totals(home)["output"]) == (130, 10)


def test_side_calls_stay_while_a_resumed_session_goes_on_and_follow_its_next_total(home):
    session = Transcript().turn(100).total(107, 10).save()
    for turns in range(1, 5):
        session.turn(1000).save()
        assert totals(home)["input"] == 107 + 1000 * turns
    session.total(4120, 50).save()
    assert (totals(home)["input"], totals(home)["side_tokens"]) == (4120, 20)


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("marked", [True, False])
def test_what_a_forgotten_session_does_later_does_not_come_in_through_a_fork(home, cli, marked, backwards):
    parent = Transcript("one").turn(100).save()
    cli("forget", "--session", "one", "--yes")
    fork = parent.turn(200).fork("two", marked).turn(400)
    read_in_turn(home, [fork, parent] if backwards else [parent, fork])
    assert (by_session(home), by_session(home, "COUNT(*)", "runs")) == ({"two": 400}, {"two": 1})


def test_forgetting_a_fork_leaves_its_parent_whole(home, cli):
    parent = Transcript("one").turn(100).save()
    fork = parent.fork("two").turn(400).save()
    cli("forget", "--session", "two", "--yes")
    fork.turn(800).save(b"\n" + fork.content())
    assert by_session(home) == {"one": 100}
