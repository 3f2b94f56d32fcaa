"""A fitness that is slow, that never ends, or that runs in the user's own pool."""

import operator
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import count

import joblib
import numpy as np
import pytest
from deap import gp

import popstat
from evolve import InputError, parse
from evolve.fingerprint import fingerprint

TIMEOUT = 0.2  # far more than a sound program takes on a busy machine
PROGRAMS = ["(add ARG0 ARG0)", "(neg (neg ARG0))", "ARG0"]
ERRORS = [3, np.inf, 1]


def primitives():
    pset = gp.PrimitiveSet("main", 1)
    pset.addPrimitive(operator.add, 2)
    pset.addPrimitive(operator.neg, 1)
    return pset


def errors(evaluate, **options):
    problem = popstat.DeapProblem(primitives(), evaluate, **options)
    return problem.errors(parse(PROGRAMS, problem.language)).tolist()


def size_unless(stall, tree):
    if tree.height > 1:
        stall()
    return len(tree)


def loop():
    for _ in count():
        pass


def loop_that_catches_errors():
    while True:
        with suppress(Exception):
            loop()


def cases_that_catch_everything():
    for _ in range(3):
        with suppress(BaseException):
            loop()


def in_a_thread(call):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call).result()


@pytest.mark.parametrize("run", [operator.call, in_a_thread])
@pytest.mark.parametrize("stall", [loop, loop_that_catches_errors, cases_that_catch_everything])
def test_a_program_that_never_ends_fails_and_leaves_nothing_running(run, stall):
    threads = set(threading.enumerate())
    assert run(partial(errors, partial(size_unless, stall), timeout=TIMEOUT)) == ERRORS
    assert set(threading.enumerate()) <= threads


@pytest.mark.parametrize("stall", [partial(time.sleep, 1e4), partial(pow, 9, 9**10)])
def test_the_main_thread_also_stops_a_sleep_and_a_huge_power(stall):
    assert errors(partial(size_unless, stall), timeout=TIMEOUT) == ERRORS


def test_a_late_program_that_cannot_be_stopped_has_failed_too():
    stall = partial(time.sleep, 1.5 * TIMEOUT)
    assert in_a_thread(partial(errors, partial(size_unless, stall), timeout=TIMEOUT)) == ERRORS


def test_the_callers_own_alarm_is_kept():
    before = signal.signal(signal.SIGALRM, print), signal.setitimer(signal.ITIMER_REAL, 1000)
    try:
        errors(partial(size_unless, loop), timeout=TIMEOUT)
        assert signal.getsignal(signal.SIGALRM) is print and signal.getitimer(signal.ITIMER_REAL)[0] > 0
    finally:
        signal.setitimer(signal.ITIMER_REAL, *before[1])
        signal.signal(signal.SIGALRM, before[0])


def test_the_timeout_holds_in_the_processes_of_a_map():
    def in_processes(call, items):
        return joblib.Parallel(2)(joblib.delayed(call)(item) for item in items)

    def evaluate(tree):
        while tree.height > 1:
            pass
        return len(tree)

    assert errors(evaluate, map=in_processes, timeout=TIMEOUT) == ERRORS


def test_a_map_may_give_its_results_in_any_order():
    assert errors(len, map=lambda call, items: map(call, reversed(items))) == [3, 3, 1]


def test_every_call_goes_through_the_map_which_is_no_part_of_the_problem():
    threads = set()

    def evaluate(tree):
        threads.add(threading.get_ident())
        return len(tree)

    with ThreadPoolExecutor(2) as pool:
        assert errors(evaluate, map=pool.map) == [3, 3, 1]
        made = partial(popstat.DeapProblem, primitives(), len)
        assert fingerprint(made(map=pool.map)) == fingerprint(made()) != fingerprint(made(timeout=1))
    assert threads and threading.get_ident() not in threads


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"timeout": 0}, "every program would fail"),
        ({"timeout": "5"}, "timeout must be a number"),
        ({"map": 4}, "map must be a function"),
        ({"map": lambda call, items: []}, "map gave 0 results"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        errors(len, **options)
