import random

import pytest

from pagekin.engine.files.cells import guarded, id_text, unguarded


@pytest.mark.parametrize("text", ["-5", "+5", "-0.25", "-.5", "-1e-3", "a-b", "'tis", ""])
def test_plain_numbers_and_words_are_left_alone(text):
    assert guarded(text) == unguarded(text) == text


@pytest.mark.parametrize("text", ["=1+1", "-Ab3", "+44 20", "@a", "-1+1", "-5\n", "\t1", "  =1", "'=1"])
def test_formulas_are_guarded(text):
    assert guarded(text) == "'" + text


def test_the_guard_is_undone_exactly():
    rng = random.Random(0)
    for _ in range(3000):
        text = "".join(rng.choices("'=+-@ \t5.a", k=rng.randrange(5)))
        assert unguarded(guarded(text)) == text


def test_whole_numbers_lose_their_decimals():
    assert [id_text(cell) for cell in ("1.0", "-20.00", "0.0")] == ["1", "-20", "0"]
    assert all(id_text(cell) == cell for cell in ("1.5", "1.10", "007.0", "v1.0", "1.0.0", "10"))
