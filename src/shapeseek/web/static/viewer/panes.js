// What each pane shows: a body, or two that are overlaid, and how the section plane cuts them.

const GAMMA = 2.2;
const CUT = [214, 196, 160];
const [ON, OUTSIDE] = [0, 1];
const linear = (colour) => colour.map((level) => (level / 255) ** GAMMA);

/** The half sides of a box about the origin that holds some bodies. */
function halfOf(bodies) {
  const half = [0, 1, 2].map((axis) => Math.max(...bodies.flatMap(({ low, high }) => [-low[axis], high[axis]])));
  return half.map((side) => Math.max(side, 1e-3 * Math.max(...half)));
}

/** Where two coincide, one is enough. What only one has is seen through, down to what they share. */
function overlaid([first, second], isPiece) {
  const patches = [...first.patches.filter((patch) => patch.kind !== "on"), ...second.patches];
  const isGlassy = (patch) => patch.kind === "outside";
  return {
    solid: patches.filter((patch) => !isGlassy(patch)),
    glassy: patches.filter(isGlassy).map((patch) => ({ patch, opacity: isPiece ? 0.3 : 0.55 })),
  };
}

/** `scene` has its `bodies`, of which some may not have come yet, and says whether they are `aligned`. */
export function panesOf(scene, settings, width, height) {
  const { bodies, aligned, isPiece } = scene;
  const groups = aligned && settings.overlay ? [[0, 1]] : bodies.map((_, number) => [number]);
  const isAcross = width >= height;
  return groups.map((numbers, place) => {
    const box = isAcross
      ? { x: (place * width) / groups.length, y: 0, width: width / groups.length, height }
      : { x: 0, y: (place * height) / groups.length, width, height: height / groups.length };
    const own = numbers.map((number) => bodies[number]).filter(Boolean);
    if (!own.length) return { ...box, numbers, own };
    const half = halfOf(aligned ? bodies : own);
    const patches = own.length > 1 ? overlaid(own, isPiece) : { solid: own[0].patches, glassy: [] };
    const section = settings.section && sectionOf(settings.section, half, aligned ? bodies : own, own);
    return { ...box, numbers, own, half, ...patches, section };
  });
}

/** It takes away the `side` of an `axis` beyond `at`, which runs from -1 to 1. Only closed bodies get a cap. */
function sectionOf({ axis, at, side }, half, bodies, own) {
  // Not quite at the middle, where designs have faces and seams.
  const level = (1.001 * at + 3e-4) * half[axis];
  const plane = [...[0, 1, 2].map((each) => (each === axis ? side : 0)), -side * level];
  const corners = [[-1, -1], [1, -1], [-1, 1], [1, 1]].map((signs) => half.map((size, each) => (each === axis ? level : 1.01 * size * signs.shift())));
  const closed = bodies.filter((body) => body.closed);
  const colours = [];
  for (let bits = 1; bits < 1 << closed.length; bits++) {
    const cut = closed.filter((_, number) => bits & (1 << number));
    const body = cut.find((each) => own.includes(each));
    const kind = cut.length < closed.length ? OUTSIDE : ON;
    if (body) colours.push([bits, linear(body.colours?.[kind] ?? CUT)]);
  }
  return { plane, corners, bodies: closed, colours };
}
