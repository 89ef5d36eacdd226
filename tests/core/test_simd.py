import numba
import numpy as np
import pytest

from spanwright.kernels import simd, simd_plain


def every_operation(ops):
    def run(floats, whole, shorts, out_floats, out_whole):
        a, b = ops.load(floats, 0, 3), ops.load(floats, 1, 20)  # the second runs on into the next row
        results = (a + b, a - b, a * b, a * 0.5, ops.maximum(a, b), ops.minimum(a, 0.25), ops.zeros())
        for row in range(len(results)):
            ops.store(results[row], out_floats, row, 0)
        ops.store(ops.inverse_root(a * a + 1), out_floats, 7, 0)
        ops.store(
            ops.as_floats(ops.add_shorts(ops.load(shorts, 0, 1), ops.load(shorts, 1, 0))), out_floats, 8, 0
        )
        ops.store(ops.load_until(floats, 2, 4, 9), out_floats, 9, 0)
        ops.store(ops.load_until(floats, 2, 4, 23), out_floats, 10, 0)
        ops.prefetch(whole, 5)
        x, y = ops.load(whole, 0, 0), ops.load(whole, 1, 5)
        words = (x + y, x - y, x * y, x & y, x ^ y, x << 7, x >> 9, ops.maximum(x, y), ops.minimum(x, y))
        for row in range(len(words)):
            ops.store(words[row], out_whole, row, 0)
        ops.store(ops.count_bits(x) + ops.integers(3), out_whole, 9, 0)
        ops.store(ops.gather(whole, 1, x & 31), out_whole, 10, 0)
        above = ops.any_above(a, 1.7), ops.any_above(x, 4_100_000_000), ops.bits_above(x, 2_000_000_000)
        return (ops.largest(a), ops.total(a), *above)

    return run


def test_the_simd_layer_equals_its_plain_implementation():
    compiled, plain = numba.njit(every_operation(simd)), every_operation(simd_plain)
    random = np.random.default_rng(0)
    for _ in range(200):
        floats = random.normal(size=(3, 24)).astype(np.float32)
        whole, shorts = (
            random.integers(np.iinfo(kind).min, np.iinfo(kind).max, (3, 24), kind)
            for kind in (np.int32, np.int16)
        )
        got, wanted = ([np.ones((11, 16), kind) for kind in (np.float32, np.int32)] for _ in range(2))
        given = floats, whole, shorts
        assert compiled(*given, *got) == pytest.approx(plain(*given, *wanted), abs=1e-5)
        np.testing.assert_allclose(got[0], wanted[0], rtol=1e-5)
        np.testing.assert_array_equal(got[1], wanted[1])


def test_each_operation_has_a_plain_twin_and_is_compared():
    kinds = type(simd.load), type(simd.aligned)
    names = {name for name, each in vars(simd).items() if isinstance(each, kinds) and name[0] != "_"}
    assert "gather" in names and names <= vars(simd_plain).keys()
    assert names - {"aligned"} <= set(every_operation(simd).__code__.co_names)
    assert list(map(simd.padded, range(40))) == list(map(simd_plain.padded, range(40)))
