// Bars in a table's column, and line charts. Both stretch to any width, and their text stays sharp.

/** Round values within a range: `most` of them, or fewer. */
function ticks(low, high, most) {
  const span = high - low || 1;
  const power = 10 ** Math.floor(Math.log10(span / most));
  const step = power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= most);
  return range(most + 1).map((index) => +((Math.ceil(low / step) + index) * step).toFixed(6)).filter((value) => value <= high);
}

const percentOf = (low, high) => (value) => (100 * (value - low)) / (high - low || 1);

/** A linear axis inside a table column. */
function axis(low, high, steps = 6) {
  const at = percentOf(low, high);
  return {
    labels: el("div.scale", ticks(low, high, steps).map((value) => el("span.tick", { style: `left:${at(value)}%` }, value))),
    point: (kind, value, colour) => el(`i.${kind}`, { style: `left:${at(value)}%;background:${colour}` }),
    span: (kind, from, to, colour) =>
      el(`i.${kind}`, { style: `left:${at(from)}%;width:${at(to) - at(from)}%;background:${colour}` }),
  };
}

/**
 * Each of `lines` is `{points, colour, filled, dotted}`, and each of `marks` is an x and its text. The
 * chart has `pointAt(x)`, which moves its cursor, and calls `onpoint(x)` under the pointer.
 */
function lineChart({ title, lines, marks, from, to, atLeast, onpoint }) {
  const values = [...atLeast, ...lines.flatMap(({ points }) => points.map(([, y]) => y))];
  const [low, high] = [least(values), greatest(values)];
  const [across, down] = [percentOf(from, to), percentOf(high, low)];
  const levels = ticks(low, high, 4);
  const traced = (points) => path(points.map(([x, y]) => [across(x), down(y)]));
  const cursor = el("i.cursor", { hidden: true });
  const area = el(
    "div.area",
    svg(
      "svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": title },
      levels.map((level) => svg("path", { class: level ? "grid" : "grid zero", d: `M0,${down(level)}H100` })),
      marks.map(([x]) => svg("path", { class: "grid", d: `M${across(x)},0V100` })),
      lines.map(({ points, colour, filled, dotted }) => [
        filled && svg("path", { d: `${traced([[from, 0], ...points, [to, 0]])}Z`, fill: colour, opacity: 0.15 }),
        svg("path", { class: "casing", d: traced(points) }),
        svg("path", { class: "line", d: traced(points), stroke: colour }),
        dotted && svg("path", { class: "dots", d: points.map((point) => `${traced([point])}h0`).join(""), stroke: colour }),
      ]),
    ),
    levels.map((level) => el("span.level", { style: `top:${down(level)}%` }, level)),
    marks.map(([x, text]) => el("span.mark", { style: `left:${across(x)}%` }, text)),
    cursor,
  );
  area.onpointermove = area.onpointerdown = ({ clientX }) => {
    const { left, width } = area.getBoundingClientRect();
    onpoint?.(from + (to - from) * clamp((clientX - left) / width, 0, 1));
  };
  const chart = el("figure.chart", el("figcaption", title), area);
  chart.pointAt = (x) => {
    cursor.hidden = false;
    cursor.style.left = `${across(x)}%`;
  };
  return chart;
}
