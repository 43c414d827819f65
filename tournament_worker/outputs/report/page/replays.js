// Loads what `replay.py` wrote, one heat at a time.

const MISSING_REPLAY = "The replay file is not beside the page. Keep report.html in its folder, next to heats/.";
const arrivals = new Map();
window.tournamentReplay = (replay) => arrivals.set(replay.id, replay);

/** Resolves to the heat's trials and incidents, or to null if its file is absent. */
function loadReplay(heat) {
  return new Promise((resolve) => {
    const script = el("script", { src: `heats/${heat.id}/replay.js` });
    script.onload = script.onerror = () => {
      const replay = arrivals.get(heat.id);
      arrivals.delete(heat.id);
      script.remove();
      resolve(replay ? unpackReplay(heat, replay) : null);
    };
    document.head.append(script);
  });
}

function unpackReplay(heat, replay) {
  return {
    boxes: replay.boxes,
    incidents: readIncidents(replay.incidents, [heat]),
    trials: replay.trials.map((trial) => unpackTrial(trial, heat.cars.length, data.stages[heat.stage].stepS)),
  };
}

function unpackTrial(trial, slots, stepS) {
  const FRAME_SIZE = 23;
  const cars = bytesOf(trial.cars);
  const [still, moving] = [trial.still, trial.moving].map((poses) => new Float32Array(bytesOf(poses).buffer));
  const poses = (values) => range(values.length / 3).map((index) => {
    const [x, y, yaw] = values.subarray(3 * index);
    return { x, y, yaw };
  });
  const perRow = moving.length / (trial.rows || 1);
  return {
    stepS,
    rows: trial.rows,
    laps: trial.laps,
    traffic: (row) => [...poses(still), ...poses(moving.subarray(row * perRow, (row + 1) * perRow))],
    car(row, slot) {
      const at = (row * slots + slot) * FRAME_SIZE;
      const [x, y, yaw, speed, distance] = range(5).map((field) => cars.getFloat32(at + 4 * field, true));
      const status = data.statuses[cars.getUint8(at + 22)];
      return { x, y, yaw, speed: Math.abs(speed), distance, lap: cars.getUint16(at + 20, true), status, stepS };
    },
  };
}

const onTrack = ({ status }) => status !== "park" && status !== "gone";

/** False where the referee lifted a car and put it down elsewhere. */
const continuous = (from, to) =>
  to.status !== "moved" && Math.hypot(to.x - from.x, to.y - from.y) <= (Math.max(from.speed, to.speed) + 1) * to.stepS;
