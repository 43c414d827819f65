// The track from above, in metres. SVG's y points down, so everything is drawn in a flipped layer.

const path = (points) => `M${points.map(([x, y]) => `${x.toFixed(3)},${y.toFixed(3)}`).join("L")}`;
const edge = (track, column) => track.ribbon.map((row) => row.slice(column, column + 2));

function frame(track, attributes, ...layers) {
  const [left, bottom, right, top] = track.bounds;
  const margin = 0.05 * Math.max(right - left, top - bottom);
  const viewBox = [left - margin, -top - margin, right - left + 2 * margin, top - bottom + 2 * margin].join(" ");
  return svg("svg", { viewBox, ...attributes }, svg("g", { transform: "scale(1,-1)" }, layers));
}

/** About a hundredth of the map's width: the size of marks that must show on any track. */
function grain(track) {
  const [left, bottom, right, top] = track.bounds;
  return Math.max(right - left, 1.4 * (top - bottom)) / 100;
}

function paintedRoad(track) {
  const [centre, left, right] = [0, 2, 4].map((column) => edge(track, column));
  return [
    svg("path", { class: "road", d: `${path([...left, ...[...right].reverse()])}Z` }),
    svg("path", { class: "kerb", d: path(left) + path(right) }),
    svg("path", { class: "dashes", d: path(centre) }),
  ];
}

function walledFloor(track) {
  const d = track.walls.map((wall) => `${path(wall)}Z`).join("");
  return [svg("path", { class: "wall", d }), svg("path", { class: "road", d })];
}

function trackMap(track, label, ...layers) {
  const [x1, y1, x2, y2] = track.start;
  return frame(
    track,
    { class: "map", role: "img", "aria-label": label },
    track.walls ? walledFloor(track) : paintedRoad(track),
    svg("line", { class: track.walls ? "start bold" : "start", x1, y1, x2, y2 }),
    layers,
  );
}

const emblem = (track) =>
  frame(track, { class: "emblem", "aria-hidden": true }, svg("path", { d: path(edge(track, 0)) }));

function incidentMark(track, incident) {
  const title = `${entrants[incident.entrant].name}: ${kindOf(incident)} in ${incident.heat.id}`;
  const mark = svg("circle", { class: "incident", cx: incident.x, cy: incident.y, r: grain(track) });
  const href = replayLink(incident.heat, incident.trial, incident.time);
  return svg("a", { href, tabindex: -1 }, svg("title", {}, title), mark);
}

// From slow to fast. It grows lighter all the way, so it reads without colour vision.
const SPEED_COLOURS = ["#7b5cff", "#a854ee", "#d155cc", "#ee62a4", "#ff7a7e", "#ff985e", "#ffb848", "#ffd84a", "#f6f76a"];

function speedLine(track, frames, [slowest, fastest]) {
  const strokes = SPEED_COLOURS.map(() => "");
  frames.slice(1).forEach((to, index) => {
    const from = frames[index];
    if (!continuous(from, to)) return;
    const share = Math.min(1, Math.max(0, (to.speed - slowest) / (fastest - slowest)));
    strokes[Math.round(share * (strokes.length - 1))] += path([[from.x, from.y], [to.x, to.y]]);
  });
  const width = (track.walls ? 1.1 : 1.5) * grain(track);
  return strokes.map((d, index) => d && svg("path", { class: "trail", d, stroke: SPEED_COLOURS[index], "stroke-width": width }));
}
