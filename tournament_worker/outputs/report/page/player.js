// The replay: one heat on the track map, with its result, its incidents and its videos.

const TRAIL_S = 2;
const VIEWS = { "camera-pip": "Chase view with timing", "camera-45degree": "Chase view", "camera-topview": "From above" };

const theatre = el("div");
let latestRequest = 0;

/** Otherwise each lap is a trial from the grid. */
const isOneTrial = (heat) => data.stages[heat.stage].race.continuous && data.tracks[heat.track].closed;

async function openReplay(heat, trialIndex = 0, time = 0) {
  const request = ++latestRequest;
  const replay = await loadReplay(heat);
  if (request !== latestRequest) return;
  const trial = Math.min(trialIndex, (replay?.trials.length ?? 0) - 1);
  const playable = replay?.trials[trial]?.rows > 0;
  const live = el("div.stack");
  const problem = replay ? "No car left the grid in this heat." : MISSING_REPLAY;
  show(
    theatre,
    el("p.aside", el("strong.heat", heat.id), ` · ${occasion(heat)} · seed ${heat.seed}`),
    heatControls(heat, replay, trial),
    el(
      "div.split",
      playable ? player(heat, replay, trial, time, live) : el("p.notice", problem),
      el("div.stack", playable && live, resultTable(heat), replay?.incidents.length > 0 && heatIncidents(replay.incidents)),
    ),
    el("div.tiles.videos", heat.cars.map((car) => car.videos.map((key) => videoTile(car, key)))),
  );
}

function heatControls(heat, replay, trial) {
  const index = heats.indexOf(heat);
  const go = (link) => { location.hash = link; };
  const step = (label, target) => el("button", { disabled: !target, onclick: () => go(replayLink(target)) }, label);
  const trials = range(replay?.trials.length || 1).map((each) => [each, `Trial ${each + 1}`]);
  return el(
    "div.controls",
    step("Previous heat", heats[index - 1]),
    step("Next heat", heats[index + 1]),
    menu("Trial", trials, (chosen) => go(replayLink(heat, chosen)), trial),
    el("a", { href: "#heats" }, "All heats"),
  );
}

function resultTable(heat) {
  const reasons = heat.cars.filter(({ reason }) => reason).map((car) => el("p.aside", nameOf(car.entrant), `: ${car.reason}`));
  const laps = (car) => car.laps.slice(0, 20).map((time) => time.toFixed(2)).join(", ") + (car.laps.length > 20 ? ", …" : "");
  const result = table([
    ["#", "rank", (car) => car.position],
    ["Result", "", (car) => nameOf(car.entrant)],
    [heat.cars[0].timed ? "Drove" : "Time", "number.strong", outcome],
    ["Laps", "wraps.aside", laps],
  ], [...heat.cars].sort((a, b) => a.position - b.position));
  return [result, reasons.length > 0 && el("div", reasons)];
}

const heatIncidents = (incidents) => paged(incidents, 4, (page) => table([
  ["Time", "", incidentLink],
  ["Car", "", ({ entrant }) => nameOf(entrant)],
  ["Incident", "wraps", describeIncident],
], page));

function incidentLink({ heat, trial, time }) {
  return el("a", { href: replayLink(heat, trial, time) }, !isOneTrial(heat) && `Trial ${trial + 1}, `, seconds(time, 2));
}

function videoTile(car, key) {
  const parts = key.split("/");
  const src = `${parts.map(encodeURIComponent).join("/")}#t=0.001`; // Makes browsers show the first frame.
  const video = el("video", { src, controls: "", playsinline: "", preload: "metadata" });
  const view = VIEWS[parts.at(-2)] + (parts.at(-1).startsWith("clip-") ? ", a clip" : "");
  return el("div.card.padded", el("div.caption", nameOf(car.entrant), el("span.aside", view)), video);
}

function player(heat, replay, trialIndex, startTime, live) {
  const trial = replay.trials[trialIndex];
  const incidents = replay.incidents.filter((incident) => incident.trial === trialIndex);
  const end = trial.rows - 1;
  const scene = buildScene(heat, trial, replay.boxes, incidents);
  const clock = el("output.clock");
  const slider = el("input", { type: "range", min: 0, max: end, "aria-label": "Time", oninput: () => seek(+slider.value) });
  const button = el("button.play", { onclick: () => setPlaying(!animation) }, "Play");
  let [position, rate, animation, shownRow] = [0, 1, 0, -1];

  function seek(row) {
    position = Math.min(Math.max(row, 0), end);
    slider.value = position;
    clock.value = seconds(position * trial.stepS, 2);
    scene.draw(position);
    if (Math.floor(position) !== shownRow) show(live, runningOrder(heat, trial, (shownRow = Math.floor(position))));
  }
  function setPlaying(playing) {
    cancelAnimationFrame(animation);
    if (playing && position === end) seek(0);
    button.textContent = playing ? "Pause" : "Play";
    animation = playing ? requestAnimationFrame((now) => advance(now, now)) : 0;
  }
  function advance(before, now) {
    seek(position + (rate * Math.min(now - before, 250)) / 1000 / trial.stepS);
    if (position === end || !button.isConnected) setPlaying(false);
    else animation = requestAnimationFrame((next) => advance(now, next));
  }

  seek(Math.round(startTime / trial.stepS));
  const scale = axis(0, end * trial.stepS);
  const ticks = el("div.scale", incidents.map(({ time, entrant }) => scale.point("", time, colour(entrant))));
  const rates = menu("Speed", [0.25, 0.5, 1, 2, 4, 8].map((each) => [each, `${each}×`]), (chosen) => { rate = chosen; }, 1);
  return el("div.card.padded", scene.map, el("div.controls.transport", button, el("div.scrubber", slider, ticks), clock, rates));
}

function buildScene(heat, trial, boxes, incidents) {
  const track = data.tracks[heat.track];
  const { carM } = data.stages[heat.stage];
  const zoom = Math.max(1, (3 * grain(track)) / carM[0]); // Cars stay visible on a long track.
  const [ahead, aside] = carM.map((size) => (size * zoom) / 2);
  const carShape = `${path([[-ahead, -aside], [ahead / 2, -aside], [ahead, 0], [ahead / 2, aside], [-ahead, aside]])}Z`;
  const boxShape = `M${-data.boxM[0] / 2},${-data.boxM[1] / 2}h${data.boxM[0]}v${data.boxM[1]}h${-data.boxM[0]}Z`;
  const traffic = trial.traffic(0).map((_, index) =>
    svg("path", index < boxes ? { d: boxShape, fill: "#c99a62" } : { d: carShape, fill: "#aab2c0" }));
  const cars = heat.cars.map(({ entrant }) => svg("path", { class: "car", d: carShape, fill: colour(entrant) }));
  const trails = heat.cars.map(({ entrant }) =>
    svg("path", { class: "trail", stroke: colour(entrant), "stroke-width": 0.6 * grain(track) }));
  const marks = incidents.map((incident) => incidentMark(track, incident));
  const put = (node, { x, y, yaw }) => node.setAttribute("transform", `translate(${x},${y}) rotate(${(yaw * 180) / Math.PI})`);

  function draw(position) {
    const [row, share] = [Math.floor(position), position % 1];
    const next = Math.min(row + 1, trial.rows - 1);
    const later = trial.traffic(next);
    trial.traffic(row).forEach((pose, index) => put(traffic[index], between(pose, later[index], share)));
    cars.forEach((node, slot) => {
      const [from, to] = [trial.car(row, slot), trial.car(next, slot)];
      put(node, continuous(from, to) ? between(from, to, share) : from);
      node.setAttribute("opacity", { gone: 0, park: 0.5, pause: 0.6, moved: 0.6 }[from.status] ?? 1);
      trails[slot].setAttribute("d", trail(trial, row, slot));
    });
    marks.forEach((mark, index) => mark.setAttribute("display", incidents[index].time <= (position + 0.5) * trial.stepS ? "inline" : "none"));
  }
  return { draw, map: trackMap(track, `Replay of heat ${heat.id}`, traffic, marks, trails, cars) };
}

function between(from, to, share) {
  const turn = Math.atan2(Math.sin(to.yaw - from.yaw), Math.cos(to.yaw - from.yaw));
  return { x: from.x + share * (to.x - from.x), y: from.y + share * (to.y - from.y), yaw: from.yaw + share * turn };
}

function trail(trial, row, slot) {
  const frames = [trial.car(row, slot)];
  for (let back = row - 1; back >= Math.max(0, row - Math.round(TRAIL_S / trial.stepS)) && onTrack(frames[0]); back--) {
    const earlier = trial.car(back, slot);
    if (!continuous(earlier, frames.at(-1))) break;
    frames.push(earlier);
  }
  return path(frames.map(({ x, y }) => [x, y]));
}

function runningOrder(heat, trial, row) {
  const total = isOneTrial(heat) ? data.stages[heat.stage].race.laps : 1;
  const cars = heat.cars.map(({ entrant }, slot) => {
    const now = trial.car(row, slot);
    const home = trial.laps[slot].length === total && ["park", "lap_complete"].includes(now.status);
    const time = trial.laps[slot].reduce((sum, lap) => sum + lap, 0);
    return { ...now, entrant, home, key: home ? time - 1e6 : now.status === "gone" ? 1e6 : -now.distance };
  }).sort((a, b) => a.key - b.key);
  const states = { pause: "Penalty", moved: "Penalty", gone: "Out", prepare: "On the grid", in_progress: "" };
  const [{ timed }] = heat.cars;
  const state = (car) => (car.home ? "Finished" : states[car.status] ?? sentence(words(car.status))) || `${car.speed.toFixed(1)} m/s`;
  return table([
    ["#", "rank", (car) => cars.indexOf(car) + 1],
    ["On track", "", (car) => nameOf(car.entrant)],
    ["Lap", "number", (car) => Math.min(car.lap + 1, total) + (timed ? "" : `/${total}`)],
    ["Now", "number.state", state],
  ], cars);
}
