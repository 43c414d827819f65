// Lap times, and each entrant's racing line on its best lap.

const MOST_DOTS = 60;

/** Settles when the racing lines are in place, and what lies below them has stopped moving. */
let linesDrawn;

/** For each entrant with a lap on the track, fastest first: its sorted laps, and where the best was. */
function lapsOn(track) {
  const rows = entrants.map((_, entrant) => ({ entrant, laps: [], best: Infinity }));
  for (const heat of heats.filter((each) => each.track === track)) {
    heat.cars.forEach((car, slot) => car.laps.forEach((time, lap) => {
      const row = rows[car.entrant];
      row.laps.push(time);
      if (time < row.best) Object.assign(row, { best: time, heat, slot, lap });
    }));
  }
  for (const row of rows) row.laps.sort((a, b) => a - b);
  return rows.filter((row) => row.laps.length).sort((a, b) => a.best - b.best);
}

function quantile(sorted, share) {
  const at = share * (sorted.length - 1);
  return sorted[Math.floor(at)] + (at % 1) * (sorted[Math.ceil(at)] - sorted[Math.floor(at)]);
}

function perTrack(help, render) {
  const box = el("div");
  function draw(track) {
    const rows = lapsOn(track);
    return show(box, rows.length ? render(rows, data.tracks[track]) : el("p.card.padded", "Nobody completed a lap here."));
  }
  return [el("p.aside", help), el("div.controls", trackMenu(draw)), draw(0)];
}

function lapsSection() {
  return perTrack("Every completed lap, in seconds, with penalties. The band holds the middle half.", (rows) => {
    const [low, high] = [rows[0].best, greatest(rows.map((row) => row.laps.at(-1)))];
    return paged(rows, 25, (page) => lapTable(page, axis(low, high)));
  });
}

function lapTable(rows, scale) {
  function strip({ entrant, laps }) {
    const tint = colour(entrant);
    const shown = laps.length <= MOST_DOTS ? laps : range(MOST_DOTS).map((i) => laps[Math.round((i * (laps.length - 1)) / (MOST_DOTS - 1))]);
    return el(
      "div.scale",
      scale.span("whisker", laps[0], laps.at(-1), tint),
      scale.span("span", quantile(laps, 0.25), quantile(laps, 0.75), tint),
      shown.map((time) => scale.point("lap", time, tint)),
    );
  }
  return table([
    ["Entrant", "", (row) => nameOf(row.entrant)],
    ["Best", "number.strong", (row) => el("a", { href: replayLink(row.heat) }, seconds(row.best))],
    ["Median", "number.spare", (row) => seconds(quantile(row.laps, 0.5))],
    ["Slowest", "number.spare", (row) => seconds(row.laps.at(-1))],
    ["Laps", "number.spare", (row) => row.laps.length],
    [scale.labels, "plot.wide", strip],
  ], rows);
}

function linesSection() {
  return perTrack("Each entrant's best lap, coloured by speed.", (rows, track) => paged(rows, 8, (page) => {
    const box = el("div");
    linesDrawn = drawLines(box, page, track);
    return box;
  }));
}

async function drawLines(box, rows, track) {
  const laps = [];
  for (const row of rows) {
    const replay = await loadReplay(row.heat);
    if (replay) laps.push({ ...row, ...bestLap(replay, row) });
  }
  if (!laps.length) return show(box, el("p.notice", MISSING_REPLAY));
  // The standing start and the resets would squeeze all of the driving into one colour.
  const speeds = laps.flatMap(({ frames }) => frames.map(({ speed }) => speed)).filter(Boolean).sort((a, b) => a - b);
  const slowest = Math.floor(10 * quantile(speeds, 0.03)) / 10;
  const limits = [slowest, Math.max(slowest + 0.1, Math.ceil(10 * speeds.at(-1)) / 10)];
  const tile = ({ entrant, heat, best, trial, start, frames }) => el(
    "a.card.padded.line",
    { href: replayLink(heat, trial, start) },
    el("div.caption", nameOf(entrant), seconds(best)),
    trackMap(track, `Racing line of ${entrants[entrant].name}`, speedLine(track, frames, limits)),
  );
  const ramp = el("i", { style: `background:linear-gradient(to right,${SPEED_COLOURS})` });
  const legend = el("div.controls", el("span.legend.aside", limits[0].toFixed(1), ramp, `${limits[1].toFixed(1)} m/s`));
  return show(box, el("div.tiles", laps.map(tile)), legend);
}

function bestLap(replay, { slot, lap }) {
  let trial = 0;
  while (trial < replay.trials.length - 1 && lap >= replay.trials[trial].laps[slot].length) {
    lap -= replay.trials[trial++].laps[slot].length;
  }
  const steps = replay.trials[trial];
  const frames = range(steps.rows).map((row) => steps.car(row, slot));
  const inLap = (each) => each.lap === lap && onTrack(each);
  const first = Math.max(0, frames.findIndex(inLap) - 1);
  return { trial, start: first * steps.stepS, frames: [frames[first], ...frames.filter(inLap)] };
}
