"""For NUMBA_ENABLE_CUDASIM=1: clusters a folder, then tries what small pages do not reach."""

import sys

from pagekin.cli.main import main
from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.settings.options import Options
from tests import oracles
from tests.backends.cuda.cases import every, scorer_on, vector_case

assert main(["cluster", sys.argv[1], "--backend", "cuda", "--measure", "blend"]) == 0

backend = choose_backend(Options(backend="cuda"))
long = [tag % 130 for tag in range(1100)]
sequences = [long, *(long[1020 - 9 * text :: 11 + text][:9] for text in range(20))]
scorer, expected = scorer_on(backend, sequences, None, 1.0), [oracles.structure(long, b) for b in sequences]
assert scorer.block(every(1), every(21))[0].tolist() == expected
assert (scorer.bounds(every(1), every(21)) >= expected).all()
longer = [long * 3, long[::50]]
assert scorer_on(backend, longer, None, 1.0).pairs([0], [1])[0] == oracles.structure(*longer)
sets = [[1, 2, 3], [1, 2], [3, 4]]
assert scorer_on(backend, None, sets, 0.0).nearest(every(1), every(3), 2)[1].tolist() == [[1, 2 / 3]]
planes, scores = vector_case(5)
assert (backend.vector_scorer(planes).block(every(5), every(5)) == scores).all()
