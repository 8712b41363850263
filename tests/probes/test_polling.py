import os
import socket

from truegreen.probes.polling import Poller


def test_polling_takes_nothing_from_the_socket_and_pauses_while_answers_are_slow(monkeypatch):
    turns, poller = [], Poller()
    monkeypatch.setattr(os, "sched_yield", lambda: turns.append(1))
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.send(b"answer")
        assert poller.poll(ours.fileno())
        assert (ours.recv(99), turns) == (b"answer", [])
        has_polled = []
        for _ in range(12):
            turns.clear()
            assert not poller.poll(ours.fileno())
            has_polled.append(bool(turns))
    assert has_polled == [True, *[False] * 10, True]
