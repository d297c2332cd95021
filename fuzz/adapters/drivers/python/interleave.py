import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any


def interleave(
    first: Callable[[], Any], second: Callable[[], Any], *pauses: int, lines: Any = None
) -> list[Any]:
    """Runs each on a thread, one at a time. Thread n lets the other run after `pauses[n]` lines and calls."""
    turns = [threading.Semaphore(1), threading.Semaphore(0)]
    lines = [] if lines is None else lines

    def run(thread: int, work: Callable[[], Any]) -> Any:
        left = pauses[thread] if thread < len(pauses) else -1

        def trace(frame: Any, event: str, _: Any) -> Any:
            nonlocal left
            if event in ("line", "c_call") and frame.f_globals.get("__name__") != "__main__":
                lines.append(thread)
                if left == 0:
                    turns[1 - thread].release()
                    # If the other gets nowhere, it is waiting for a lock that this one holds.
                    seen = 0
                    while seen < len(lines):
                        seen = len(lines)
                        if turns[thread].acquire(timeout=0.02):
                            break
                left -= 1
            return trace

        turns[thread].acquire()
        sys.settrace(trace)
        sys.setprofile(trace)
        try:
            return work()
        finally:
            sys.setprofile(None)
            sys.settrace(None)
            turns[1 - thread].release()

    with ThreadPoolExecutor(2) as pool:
        # The second starts first, so that it is ready when its turn comes.
        later = pool.submit(run, 1, second)
        return [pool.submit(run, 0, first).result(), later.result()]
