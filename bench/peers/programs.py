"""The programs of ../suites/programs.js, for NumPy, XLA and Halide. Halide's first index is NumPy's last."""
import numpy as np
from harness import Program, func, main, total

WEIGHTS = [0.036, 0.111, 0.217, 0.272, 0.217, 0.111, 0.036]
CUBIC = [-0.0625, 0.5625, 0.5625, -0.0625]


def gemm_halide(hl, a, b):
    sums = total(hl, [1024], 2, lambda r, x, y: a[r.x, y] * b[x, r.x])
    return func(hl, lambda x, y: sums[x, y])


def convolution(xp, image, weights):
    patches = xp.stack([image[:, j : j + 112, i : i + 112] for j in range(3) for i in range(3)], 1)
    return xp.maximum(weights.reshape(64, -1) @ patches.reshape(576, -1), 0).reshape(64, 112, 112)


def convolution_halide(hl, image, weights):
    sums = total(hl, [3, 3, 64], 3, lambda r, x, y, z: image[x + r.x, y + r.y, r.z] * weights[r.x, r.y, r.z, z])
    return func(hl, lambda x, y, z: hl.max(sums[x, y, z], 0))


def harris(xp, g):
    at = lambda a, j, i: a[j : a.shape[0] - 2 + j, i : a.shape[1] - 2 + i]
    dx = (at(g, 0, 2) - at(g, 0, 0) + 2 * (at(g, 1, 2) - at(g, 1, 0)) + at(g, 2, 2) - at(g, 2, 0)) / 12
    dy = (at(g, 2, 0) - at(g, 0, 0) + 2 * (at(g, 2, 1) - at(g, 0, 1)) + at(g, 2, 2) - at(g, 0, 2)) / 12
    xx, yy, xy = (sum(at(a, j, i) for j in range(3) for i in range(3)) for a in (dx * dx, dy * dy, dx * dy))
    return 1000 * (xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy))


def harris_halide(hl, g):
    dx = func(hl, lambda x, y: (g[x + 2, y] - g[x, y] + 2 * (g[x + 2, y + 1] - g[x, y + 1]) + g[x + 2, y + 2] - g[x, y + 2]) / 12)
    dy = func(hl, lambda x, y: (g[x, y + 2] - g[x, y] + 2 * (g[x + 1, y + 2] - g[x + 1, y]) + g[x + 2, y + 2] - g[x + 2, y]) / 12)
    times = lambda a, b: func(hl, lambda x, y: a[x, y] * b[x, y])
    box = lambda a: func(hl, lambda x, y: sum(a[x + i, y + j] for j in range(3) for i in range(3)))
    xx, yy, xy = box(times(dx, dx)), box(times(dy, dy)), box(times(dx, dy))
    trace = func(hl, lambda x, y: xx[x, y] + yy[x, y])
    return func(hl, lambda x, y: 1000 * (xx[x, y] * yy[x, y] - xy[x, y] * xy[x, y] - hl.f32(0.04) * trace[x, y] * trace[x, y]))


def unsharp(xp, a):
    (height, width), padded = a.shape, xp.pad(a, 3, 'edge')
    down = sum(weight * padded[j : j + height] for j, weight in enumerate(WEIGHTS))
    return xp.clip(2 * a - sum(weight * down[:, i : i + width] for i, weight in enumerate(WEIGHTS)), 0, 1)


def unsharp_halide(hl, a):
    edged = hl.BoundaryConditions.repeat_edge(a)
    down = func(hl, lambda x, y: sum(hl.f32(weight) * edged[x, y + j - 3] for j, weight in enumerate(WEIGHTS)))
    across = func(hl, lambda x, y: sum(hl.f32(weight) * down[x + i - 3, y] for i, weight in enumerate(WEIGHTS)))
    return func(hl, lambda x, y: hl.clamp(2 * a[x, y] - across[x, y], 0, 1))


def softmax(xp, a):
    powers = xp.exp(a - a.max(1, keepdims=True))
    return 1000 * powers / powers.sum(1, keepdims=True)


def softmax_halide(hl, a):
    r, most, row = hl.RDom([(0, 1024)]), hl.Func(), hl.Var('x')
    most[row] = hl.f32(-1e30)
    most[row] = hl.max(most[row], a[r.x, row])
    powers = func(hl, lambda x, y: hl.exp(a[x, y] - most[y]))
    sums = total(hl, [1024], 1, lambda r, y: powers[r.x, y])
    return func(hl, lambda x, y: 1000 * powers[x, y] / sums[y])


def layer_norm(xp, a):
    centred = a - a.mean(1, keepdims=True)
    return centred / xp.sqrt((centred * centred).mean(1, keepdims=True) + 1e-5)


def layer_norm_halide(hl, a):
    mean = total(hl, [768], 1, lambda r, y: a[r.x, y] / 768)
    spread = total(hl, [768], 1, lambda r, y: (a[r.x, y] - mean[y]) * (a[r.x, y] - mean[y]) / 768)
    return func(hl, lambda x, y: (a[x, y] - mean[y]) / hl.sqrt(spread[y] + hl.f32(1e-5)))


def halve(xp, planes):
    """The peers get separate planes, two passes and no alpha, all of which is less work."""
    down = sum(weight * planes[:, j : j + 3000 : 2].astype(np.float32) for j, weight in enumerate(CUBIC))
    return xp.clip(sum(weight * down[:, :, i : i + 4000 : 2] for i, weight in enumerate(CUBIC)) + 0.5, 0, 255).astype(np.uint8)


def halve_halide(hl, planes):
    down = func(hl, lambda x, y, c: sum(hl.f32(weight) * hl.f32(planes[x, 2 * y + j, c]) for j, weight in enumerate(CUBIC)))
    across = func(hl, lambda x, y, c: sum(hl.f32(weight) * down[2 * x + i, y, c] for i, weight in enumerate(CUBIC)))
    return func(hl, lambda x, y, c: hl.u8(hl.clamp(across[x, y, c] + hl.f32(0.5), 0, 255)))


def heat(xp, t):
    for _ in range(16):
        p = xp.pad(t, 1, 'edge')
        t = 0.2 * (t + p[1:-1, :-2] + p[1:-1, 2:] + p[:-2, 1:-1] + p[2:, 1:-1])
    return t


def heat_halide(hl, plate):
    def step(t):
        e = hl.BoundaryConditions.repeat_edge(t, [(0, 2048), (0, 2048)])
        return func(hl, lambda x, y: hl.f32(0.2) * (e[x, y] + e[x - 1, y] + e[x + 1, y] + e[x, y - 1] + e[x, y + 1]))

    t = func(hl, lambda x, y: plate[x, y])
    for _ in range(16):
        t = step(t)
    return t


def shortest_paths(_xp, d):
    for k in range(len(d)):
        d = np.minimum(d, d[:, k, None] + d[k])
    return d


PROGRAMS = {
    'gemm-1024': Program([((1024, 1024),)] * 2, lambda xp, a, b: a @ b, gemm_halide),
    'embeddings-64-queries': Program([((64, 384),), ((20000, 384),)], lambda xp, queries, documents: queries @ documents.T),
    'embeddings-1-query': Program([((384,),), ((50000, 384),)], lambda xp, query, documents: documents @ query),
    'convolution-layer': Program(
        [((64, 114, 114), -1, 1), ((64, 64, 3, 3), -1, 1)], convolution, convolution_halide,
        lambda jax, image, weights: jax.nn.relu(jax.lax.conv(image[None], weights, (1, 1), 'VALID')[0]),
    ),
    'harris-corners': Program([((1536, 2560),)], harris, harris_halide),
    'unsharp-mask': Program([((1536, 2560),)], unsharp, unsharp_halide),
    'softmax-rows': Program([((4096, 1024), -5, 5)], softmax, softmax_halide),
    'layer-norm-in-one-kernel': Program([((2048, 768), -1, 1)], layer_norm, layer_norm_halide),
    'halve-rgb-photo': Program([((3, 3002, 4002), 0, 256, np.uint8)], halve, halve_halide),
    'five-small-steps': Program(
        [((1 << 23,),)] * 2, lambda xp, a, b: xp.sqrt(a * a + b * b) + a,
        lambda hl, a, b: func(hl, lambda x: hl.sqrt(a[x] * a[x] + b[x] * b[x]) + a[x]),
    ),
    'heat-2048-16-steps': Program([((2048, 2048),)], heat, heat_halide),
    'shortest-paths': Program(
        [((512, 512), 1, 100)], shortest_paths, None,
        lambda jax, d: jax.lax.fori_loop(0, len(d), lambda k, d: jax.numpy.minimum(d, d[:, k, None] + d[k]), d),
    ),
}

if __name__ == '__main__':
    main(PROGRAMS)
