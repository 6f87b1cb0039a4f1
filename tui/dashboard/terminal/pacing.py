"""When to draw: once per key where possible, and never faster than a slow link can carry."""

import time

GRACE = 0.015
"""How long a key waits for its answers, so that it is drawn once rather than twice."""
QUICK = 0.04
"""If the last key's answers took longer than this, the next key is shown without waiting for its own."""
REFINEMENT_GAP = 0.08
LINK_BYTES_PER_SECOND = 100_000
LINK_BURST = 0.2
"""Seconds of output that may be in flight. A terminal gives no sign of a backlog, so it must be prevented."""


class Pacer:
    def __init__(self) -> None:
        self._key_at: float | None = None
        self._drawn_at = self._link_free_at = self._last_key_at = 0.0
        self.answers_are_quick = True

    def key_pressed(self) -> None:
        self._last_key_at = time.monotonic()
        self._key_at = self._key_at or self._last_key_at

    def delay(self, waiting: bool) -> float:
        """Seconds until a frame should be drawn. `waiting` says that a better one is on its way."""
        due = self._link_free_at - LINK_BURST
        if waiting and self._key_at:
            due = max(due, self._key_at + (GRACE if self.answers_are_quick else 0))
        elif waiting:
            # Refinements leave the burst for the next key.
            due = max(self._link_free_at, self._drawn_at + REFINEMENT_GAP)
        return due - time.monotonic()

    def drawn(self, size: int, waiting: bool) -> None:
        self._key_at, self._drawn_at = None, time.monotonic()
        self.answers_are_quick = not waiting and self._drawn_at - self._last_key_at < QUICK
        self._link_free_at = max(self._link_free_at, self._drawn_at) + size / LINK_BYTES_PER_SECOND
