// Lines are flat arrays of x, y, x, y…

export const pointOf = (line, i) => [line[2 * i], line[2 * i + 1]];
export const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const between = (a, b, share) => a.map((at, i) => at + share * (b[i] - at));

/** The place on a line that is nearest to a point: how far, where, and its nearest corner. */
export function nearestOn(line, [x, y], closed = false) {
  const count = line.length / 2;
  let least = Infinity,
    found;
  for (let i = 0; i < count - !closed; i++) {
    const next = (i + 1) % count,
      ax = line[2 * i],
      ay = line[2 * i + 1],
      dx = line[2 * next] - ax,
      dy = line[2 * next + 1] - ay;
    const share = Math.min(
      Math.max(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1), 0),
      1,
    );
    const square = (ax + share * dx - x) ** 2 + (ay + share * dy - y) ** 2;
    if (square < least)
      [least, found] = [
        square,
        { corner: share < 0.5 ? i : next, xy: [ax + share * dx, ay + share * dy] },
      ];
  }
  return { distance: Math.sqrt(least), ...found };
}

export function encloses(line, [x, y]) {
  let inside = false;
  for (let i = 0, j = line.length - 2; i < line.length; j = i, i += 2) {
    const crosses = line[i + 1] > y !== line[j + 1] > y;
    if (
      crosses &&
      x < line[i] + ((line[j] - line[i]) * (y - line[i + 1])) / (line[j + 1] - line[i + 1])
    )
      inside = !inside;
  }
  return inside;
}
