import cv2
import pytest

from eyeline.core.threads import opencv_threads, thread_count


@pytest.fixture
def four_threads():
    before = cv2.getNumThreads()
    cv2.setNumThreads(4)
    yield cv2.getNumThreads()
    cv2.setNumThreads(before)


@pytest.mark.parametrize("limits", [(1, 1), (1, 2), (2, 1)])
def test_overlapping_limits_restore_the_count(four_threads, limits):
    first, second = map(opencv_threads, limits)
    first.__enter__(), second.__enter__()
    assert thread_count() == 1
    first.__exit__(None, None, None)
    assert thread_count() == limits[1]
    second.__exit__(None, None, None)
    assert thread_count() == cv2.getNumThreads() == four_threads


def test_a_limit_holds_where_opencv_does_not_report_it(four_threads, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(cv2, "getNumThreads", lambda: 8)
        with opencv_threads(1):
            assert thread_count() == 1
        assert thread_count() == 8
