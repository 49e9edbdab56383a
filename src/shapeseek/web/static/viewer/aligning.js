// Puts one model on another while the server is still colouring their changes.

import { dot } from "./camera.js";

const [AXES, ORIGIN] = [[0, 1, 2], [0, 0, 0]];
const applied = (matrix, point) => AXES.map((row) => dot(matrix[row], point) + matrix[row][3]);

/** For a matrix that only turns and moves. */
const undone = (matrix, point) => AXES.map((column) => dot(AXES.map((row) => matrix[row][column]), AXES.map((row) => point[row] - matrix[row][3])));

/** `transform` is between the two files' millimetres, and each body's `staging` leads from those to its vertices. */
export function placedOn(body, other, transform) {
  const move = (point) => applied(other.staging, applied(transform, undone(body.staging, point)));
  const shift = move(ORIGIN);
  const columns = AXES.map((axis) => move(ORIGIN.with(axis, 1)).map((value, row) => value - shift[row]));
  const [low, high] = [Infinity, -Infinity].map((far) => [far, far, far]);
  const patches = body.patches.map((patch) => {
    const [from, places] = [patch.places, new Float32Array(patch.places.length)];
    for (let at = 0; at < from.length; at += 3) {
      for (const row of AXES) {
        const value = from[at] * columns[0][row] + from[at + 1] * columns[1][row] + from[at + 2] * columns[2][row] + shift[row];
        places[at + row] = value;
        low[row] = Math.min(low[row], value);
        high[row] = Math.max(high[row], value);
      }
    }
    // It is seen through when overlaid, as nothing is known yet of where the two coincide.
    return { ...patch, places, kind: "outside" };
  });
  return { ...body, patches, low, high, scale: Math.hypot(...columns[0]) };
}
