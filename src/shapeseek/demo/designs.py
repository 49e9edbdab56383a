"""Everyday objects with random proportions. Z is up and each faces +X.

A design takes ``vary(low, high)``, which draws a number, and returns solids.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from shapeseek.arrays import Array
from shapeseek.demo.solids import ball, box, lathe, mirrored, plate, rod

Vary = Callable[[float, float], float]


def _legs(vary: Vary, length: float, width: float, height: float) -> list[Array]:
    radius, splay = vary(0.03, 0.06), vary(1, 1.15)
    ends = (-0.42 * length, 0.42 * length)
    return mirrored(
        *(rod((x * splay, 0.42 * width * splay, 0), (x, 0.42 * width, height), radius) for x in ends)
    )


def chair(vary: Vary) -> list[Array]:
    width, seat, back, slats = vary(0.8, 1.1), vary(0.8, 1), vary(0.85, 1.3), int(vary(2, 5))
    rails = [
        box((-0.4, 0, seat + back * (1 - i / slats)), (0.06, width, vary(0.14, 0.2))) for i in range(slats)
    ]
    posts = mirrored(box((-0.42, 0.44 * width, seat + back / 2), (0.08, 0.08, back)))
    return [box((0, 0, seat), (0.95, width, vary(0.06, 0.14))), *_legs(vary, 1, width, seat), *rails, *posts]


def table(vary: Vary) -> list[Array]:
    length, width, height = vary(1, 1.4), vary(1.6, 2.6), vary(0.8, 1.2)
    apron = box((0, 0, height - 0.08), (0.86 * length, 0.86 * width, vary(0.05, 0.2)))
    return [box((0, 0, height), (length, width, 0.07)), apron, *_legs(vary, length, width, height)]


def mug(vary: Vary) -> list[Array]:
    radius, height, reach = vary(0.4, 0.55), vary(0.9, 1.3), vary(0.28, 0.4)
    foot = radius * vary(0.8, 1)
    arc = [
        ((foot + radius) / 2 - 0.02 + reach * np.sin(a), 0, height * (0.5 + 0.3 * np.cos(a)))
        for a in np.linspace(0, np.pi, 12)
    ]
    wall = lathe([(foot, 0), (radius, height), (radius - 0.05, height), (foot - 0.05, 0.08)])
    return [wall, *(rod(a, b, 0.05) for a, b in pairwise(arc)), *(ball(joint, 0.05) for joint in arc)]


def bottle(vary: Vary) -> list[Array]:
    radius, body, shoulder, neck = vary(0.28, 0.42), vary(1, 1.5), vary(0.25, 0.6), vary(0.25, 0.6)
    curve = [
        (0.11 + (radius - 0.11) * (1 + np.cos(t * np.pi)) / 2, body + t * shoulder)
        for t in np.linspace(0, 1, 9)
    ]
    top = body + shoulder + neck
    return [lathe([(radius * 0.9, 0), (radius, 0.05), *curve, (0.11, top), (0.135, top), (0.135, top + 0.1)])]


def lamp(vary: Vary) -> list[Array]:
    height, shade, rim = vary(0.8, 1.4), vary(0.45, 0.7), vary(0.45, 0.65)
    stem = [
        (vary(0.25, 0.35), 0),
        (0.25, 0.06),
        (0.05, 0.12),
        (vary(0.05, 0.2), height / 2),
        (0.03, height + 0.2),
    ]
    top = rim * vary(0.4, 0.75)
    return [
        lathe(stem),
        lathe([(0.03, height + 0.2), (rim, height), (top, height + shade), (0.03, height + 0.25)]),
    ]


def airplane(vary: Vary) -> list[Array]:
    radius, span, sweep = vary(0.11, 0.17), vary(1, 1.5), vary(0.1, 0.8)
    body = [(0.03, -1.3), (radius, -0.6), (radius, 0.9), (radius * 0.7, 1.15), (0.02, 1.3)]

    def fin(root: float, chord: float, tip: tuple[float, float], back: float) -> list[tuple[float, ...]]:
        return [(root, 0, 0), (root - back, *tip), (root - back - chord / 3, *tip), (root - chord, 0, 0)]

    sides = mirrored(
        plate(fin(0.4, 0.6, (span, 0.06), sweep), (0, 0, 0.04)),
        plate(fin(-0.95, 0.3, (0.45, 0.03), 0.25), (0, 0, 0.03)),
        rod((0.38 - sweep / 3, span / 3, -0.09), (-sweep / 3, span / 3, -0.09), 0.075, 0.055),
    )
    return [
        lathe(body, axis=(1, 0, 0)),
        plate(fin(-0.85, 0.42, (0, vary(0.4, 0.6)), 0.35), (0, 0.03, 0)),
        *sides,
    ]


def car(vary: Vary) -> list[Array]:
    length, height, wheel, cabin = vary(2.2, 2.8), vary(0.32, 0.45), vary(0.21, 0.28), vary(0.3, 0.42)
    tyre = [(wheel, 0), (wheel, 0.18), (wheel * 0.65, 0.19), (wheel * 0.6, 0.14)]
    wheels = (lathe(tyre, (x * length, 0.38, wheel), (0, 1, 0)) for x in (-0.3, 0.3))
    return [
        box((0, 0, wheel + height / 2 - 0.05), (length, 1.05, height), (0.95, 0.95)),
        box(
            (-0.15, 0, wheel + height + cabin / 2 - 0.05),
            (length * vary(0.5, 0.68), 0.98, cabin),
            (0.6, 0.82),
        ),
        *mirrored(*wheels, ball((length * 0.48, 0.36, wheel + height / 2), 0.08)),
    ]


def tree(vary: Vary) -> list[Array]:
    tiers, radius, trunk = int(vary(3, 6)), vary(0.6, 0.9), vary(0.3, 0.6)
    cones = [
        lathe([(radius * (1 - i / (tiers + 1)), 0), (0.01, 0.8)], (0, 0, trunk + 0.4 * i))
        for i in range(tiers)
    ]
    return [rod((0, 0, 0), (0, 0, trunk + 0.2), 0.11), *cones]


def dog(vary: Vary) -> list[Array]:
    leg, length, girth, neck = vary(0.5, 0.9), vary(0.55, 0.75), vary(0.2, 0.28), vary(0.25, 0.5)
    head = np.array([length + 0.12, 0, leg + neck])
    limbs = (
        rod((x * length, 0.13, leg), (x * length + vary(-0.1, 0.1), 0.14, 0), 0.1, 0.05)
        for x in (-0.68, 0.62)
    )
    return [
        ball((0, 0, leg), (length, girth, girth * 1.1)),
        rod((length * 0.65, 0, leg), head, 0.17, 0.11),
        ball(head, 0.17),
        rod(head, np.add(head, (vary(0.28, 0.4), 0, -0.07)), 0.11, 0.06),
        rod((-length * 0.9, 0, leg), (-length - 0.3, 0, leg + vary(0, 0.45)), 0.05, 0.02),
        *mirrored(*limbs, rod(np.add(head, (0, 0.09, 0.08)), np.add(head, (-0.05, 0.15, 0.32)), 0.06, 0.01)),
    ]


def gear(vary: Vary) -> list[Array]:
    teeth, thickness, bore = int(vary(10, 22)), vary(0.15, 0.35), vary(0.12, 0.22)
    angles = np.arange(4 * teeth) * np.pi / (2 * teeth)
    radii = np.tile([1, 1, 1 - 2.6 / teeth, 1 - 2.6 / teeth], teeth)
    outline = np.c_[radii * np.cos(angles), radii * np.sin(angles), np.zeros(4 * teeth)]
    hub = thickness / 2 + vary(0.1, 0.3)
    return [
        plate(outline, (0, 0, thickness)),
        lathe([(bore + 0.15, 0), (bore + 0.15, hub), (bore, hub), (bore, 0)]),
    ]


def bolt(vary: Vary) -> list[Array]:
    radius, turns = vary(0.18, 0.26), int(vary(8, 18))
    thread = [(radius * (1 - 0.2 * (i % 2)), 0.045 * i) for i in range(2 * turns)]
    length = 0.09 * turns + vary(0.05, 0.5)
    return [
        lathe([*thread, (radius, length)]),
        lathe([(radius * 1.9, length), (radius * 1.9, length + 0.28)], sides=6),
    ]


def house(vary: Vary) -> list[Array]:
    depth, width, height, roof = vary(1.1, 1.5), vary(1.6, 2.3), vary(0.8, 1.2), vary(0.45, 0.85)
    return [
        box((0, 0, height / 2), (depth, width, height)),
        box((0, 0, height + roof / 2), (depth + 0.25, width + 0.2, roof), (0.01, vary(0.6, 1))),
        box((-0.2, width / 4, height + roof * 0.7), (0.18, 0.18, roof)),
        box((depth / 2, 0, 0.3), (0.08, 0.32, 0.6)),
        *mirrored(box((0, width * 0.32, height * 0.55), (depth + 0.08, 0.3, 0.3))),
    ]


DESIGNS = {
    design.__name__: design
    for design in (chair, table, mug, bottle, lamp, airplane, car, tree, dog, gear, bolt, house)
}
