from pagekin.engine.duplicates.groups import find_copies
from pagekin.engine.duplicates.runs import blocks_of
from tests.backends.cuda.cases import backend_on
from tests.duplicates import oracle
from tests.duplicates.test_duplicates import made_texts


def test_copies_are_those_of_brute_force(racing):
    texts = made_texts(3, 120)
    found = find_copies(list(blocks_of((text, "") for text in texts)), 0.7, backend_on(racing), 1)
    rows = zip(found.groups.tolist(), found.originals.tolist(), found.scores.tolist(), strict=True)
    assert [row if row[1] >= 0 else (row[0], None, None) for row in rows] == oracle.copies(texts, 0.7)
