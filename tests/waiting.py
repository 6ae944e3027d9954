import time


def eventually(condition, seconds=10):
    """Whether something that another thread brings about comes true."""
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)
    return condition()
