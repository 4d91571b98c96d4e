import csv
import io
import random

import pytest

from pagekin.engine.files.tables import write_table


@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.tsv", "\t")])
def test_text_is_written_as_the_csv_module_would(tmp_path, name, delimiter):
    rng = random.Random(0)
    for _ in range(200):
        letters = rng.sample('ab ,\t"\né', 3)
        texts = [rng.choice([None, "", "x" + "".join(rng.choices(letters, k=3))]) for _ in range(4)]
        columns = {"text": texts, "number": [rng.randrange(-2, 3) for _ in texts]}
        write_table(columns, tmp_path / name)
        expected = io.StringIO()
        rows = [list(columns), *zip(*columns.values(), strict=True)]
        csv.writer(expected, delimiter=delimiter, lineterminator="\n").writerows(rows)
        assert (tmp_path / name).read_bytes() == expected.getvalue().encode()
