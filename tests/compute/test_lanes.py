import json
import math
import os
import subprocess
import sys

import numba
import numpy as np
import pytest

from ocdlab.compute import bits, lanes
from ocdlab.compute.lanes import (
    WIDTH,
    any_lane,
    exp,
    first_lane,
    load,
    softplus,
    spread,
    store,
    where,
)


@numba.njit
def each_operation(given, found):
    a = load(given, 0)
    b = load(given, 1)
    total = a
    total += b
    results = (
        *(total, a - 2, 3 * a, a / b, -a, abs(a), min(a, b), max(a, 0.0)),
        *(math.floor(a), math.sqrt(abs(a)), math.log(abs(a)), exp(a), spread(first_lane(b))),
        *(where(a < b, a, 7), where((a > 0) & ~(b >= 0), 1, 0), where((a <= 0) | (a == b), 1, 0)),
        where(bits.to_mask(bits.to_bits(a > 0)), bits.ones(bits.to_bits(a > 0)), -1),
        *(softplus(a), softplus(a / 100)),
    )
    for row, result in enumerate(results):
        store(found, row, result)
    return any_lane(a > 1e9), any_lane(a == b)


def test_each_operation_does_what_numpy_does_in_every_lane():
    a, b = given = np.random.default_rng(0).normal(0, 30, (2, WIDTH))
    b[-1] = a[-1]
    expected = [
        *(a + b, a - 2, 3 * a, a / b, -a, abs(a), np.minimum(a, b), np.maximum(a, 0)),
        *(np.floor(a), np.sqrt(abs(a)), np.log(abs(a)), np.exp(a), np.full(WIDTH, b[0])),
        *(np.where(a < b, a, 7), (a > 0) & (b < 0), (a <= 0) | (a == b)),
        np.where(a > 0, (a > 0).sum(), -1),
        *(np.logaddexp(0, a), np.logaddexp(0, a / 100)),
    ]
    found = np.zeros((len(expected), WIDTH))
    assert each_operation(given, found) == (False, True)
    np.testing.assert_allclose(found, expected, rtol=1e-12)


def test_points_fill_lanes_and_the_last_is_repeated():
    points = np.arange(2.0 * (WIDTH + 3)).reshape(-1, 2)
    rows = lanes.zero_rows(2)
    lanes.fill_lanes(rows, points, WIDTH)
    assert rows.ctypes.data % 64 == 0
    np.testing.assert_array_equal(rows.T, [*points[WIDTH:], *[points[-1]] * (WIDTH - 3)])
    np.testing.assert_array_equal(lanes.to_lanes(points)[1], rows)


PROGRAM = """
import json, numpy as np, ocdlab
from ocdlab import registry
found = {}
for model in [*registry.built_in_models(), registry.find_model(STICKY)]:
    task = registry.usual_task(model.kind)
    rng = np.random.default_rng(0)
    point = np.array([each.typical.draw(rng, 1)[0] for each in model.free])
    person = model.play(task.schedule(rng).part(slice(40)), point, rng)
    found[model.name] = [*person.choice.tolist(), model.likelihood(person)(point[None])[0]]
print(json.dumps(found))
"""


def test_without_the_compiler_every_model_gives_the_same(request, capsys):
    sticky = f"{request.config.rootpath / 'examples' / 'sticky_rw.py'}:sticky_rw"
    program = PROGRAM.replace("STICKY", repr(sticky))
    plain = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    found = json.loads(subprocess.check_output([sys.executable, "-c", program], env=plain))
    exec(program, {})
    for name, expected in json.loads(capsys.readouterr().out).items():
        assert found[name] == pytest.approx(expected, abs=1e-6), name
