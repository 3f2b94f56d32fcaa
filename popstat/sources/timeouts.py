"""Stopping a call that takes too long, in the thread that makes it, so that none of its work is left running."""

import ctypes
import signal
import threading
from collections.abc import Callable
from time import monotonic
from types import FrameType
from typing import TypeVar

Result = TypeVar("Result")

AGAIN = 0.02  # seconds that an interrupted call has to clean up, before it is interrupted again


class _Overdue(BaseException):
    """Interrupts a call. Like Ctrl-C, it passes the `except Exception` that many a fitness has.

    It is raised again until the call ends, but an endless loop with a bare `except:` may never be stopped.
    """


def within(seconds: float, call: Callable[[], Result]) -> Result:
    """What `call` gives.

    Raises:
        TimeoutError: It took more than `seconds`, whether or not it could be interrupted.
    """
    has_alarm = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    start = monotonic()
    try:
        result = _with_alarm(seconds, call) if has_alarm else _with_watcher(seconds, call)
        if monotonic() - start <= seconds:
            return result
    except _Overdue:
        pass
    raise TimeoutError(f"it took more than the timeout of {seconds:g} seconds")


def _with_alarm(seconds: float, call: Callable[[], Result]) -> Result:
    """A signal also ends a sleep, a wait, or the arithmetic of huge integers, but only the main thread gets one."""

    def interrupt(_: int, frame: FrameType | None) -> None:
        if frame and frame.f_code is not _with_alarm.__code__:  # or the timer might never be stopped
            raise _Overdue

    handler = signal.signal(signal.SIGALRM, interrupt) or signal.SIG_DFL
    start = monotonic()
    left, interval = signal.setitimer(signal.ITIMER_REAL, seconds, AGAIN)
    try:
        return call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        if left:  # the caller had an alarm of its own
            signal.setitimer(signal.ITIMER_REAL, max(left - (monotonic() - start), AGAIN), interval)


def _with_watcher(seconds: float, call: Callable[[], Result]) -> Result:
    """A second thread raises in this one, which notices as soon as it runs Python code."""
    thread, running = ctypes.c_ulong(threading.get_ident()), threading.Lock()

    def watch() -> None:
        wait = seconds
        while not running.acquire(timeout=wait):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(_Overdue))
            wait = AGAIN

    watcher = threading.Thread(target=watch, daemon=True)
    try:
        with running:
            watcher.start()
            return call()
    finally:
        if watcher.is_alive():  # its last interruption must not reach the caller's later work
            watcher.join()
