// Unpacks what `replay.py` wrote of a heat.

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new DataView(bytes.buffer);
}

/** Reads rows of `competition.summary.INCIDENT`. */
function readIncidents(base64) {
  const SIZE = 22;
  const view = bytesOf(base64);
  return range(view.byteLength / SIZE).map((index) => {
    const at = index * SIZE;
    return {
      trial: view.getUint16(at, true),
      time: view.getFloat32(at + 2, true),
      slot: view.getUint8(at + 6),
      rule: FORMAT.rules[view.getUint8(at + 7)],
      penalty: view.getFloat32(at + 8, true),
      hit: FORMAT.hits[view.getUint8(at + 12)],
      otherSlot: view.getInt8(at + 13),
      x: view.getFloat32(at + 14, true),
      y: view.getFloat32(at + 18, true),
    };
  });
}

const kindOf = ({ rule, hit }) => (hit === "wall" ? "wall crash" : words(rule));

/** `replay` is what a replay.js passes to `tournamentReplay`. */
async function unpackReplay(replay, slots, stepS) {
  const incidents = readIncidents(replay.incidents);
  const trials = await Promise.all(replay.trials.map(async (trial, index) => ({
    ...unpackTrial(trial, trial.columns ? await readColumns(trial, slots) : readFrames(trial, slots), slots, stepS),
    boxes: replay.boxes,
    incidents: incidents.filter((incident) => incident.trial === index),
  })));
  return { incidents, trials };
}

const floatsOf = (base64) => new Float32Array(bytesOf(base64).buffer);

/** Undoes `replay._packed`. Gives a car's fields, and the bots' poses, in a row. */
async function readColumns({ columns, rows }, slots) {
  const SCALES = [1e3, 1e3, 1e3, 100, 1e3, 1, 1];
  const inflated = new Response(bytesOf(columns)).body.pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(inflated).arrayBuffer());
  const size = planes.length / 4;
  const values = new Int32Array(size);
  for (let at = 0, change = 0; at < size; at++) {
    const folded = planes[at] | planes[size + at] << 8 | planes[2 * size + at] << 16 | planes[3 * size + at] << 24;
    const isFirst = at % rows === 0;
    change = (isFirst ? 0 : change) + ((folded >>> 1) ^ -(folded & 1));
    values[at] = (isFirst ? 0 : values[at - 1]) + change;
  }
  const ofCars = slots * SCALES.length;
  return {
    fields: (row, slot) => SCALES.map((scale, field) => values[(slot * SCALES.length + field) * rows + row] / scale),
    bots: (row) => range(size / rows - ofCars).map((column) => values[(ofCars + column) * rows + row] / SCALES[0]),
  };
}

/** The same, from the replays in outputs of earlier releases. */
function readFrames(trial, slots) {
  const FRAME_SIZE = 23;
  const [cars, moving] = [bytesOf(trial.cars), floatsOf(trial.moving)];
  const perRow = moving.length / (trial.rows || 1);
  return {
    fields(row, slot) {
      const at = (row * slots + slot) * FRAME_SIZE;
      return [...range(5).map((field) => cars.getFloat32(at + 4 * field, true)), cars.getUint16(at + 20, true), cars.getUint8(at + 22)];
    },
    bots: (row) => moving.subarray(row * perRow, (row + 1) * perRow),
  };
}

function unpackTrial(trial, { fields, bots }, slots, stepS) {
  const still = floatsOf(trial.still);
  const poses = (values) => range(values.length / 3).map((index) => {
    const [x, y, yaw] = values.slice(3 * index, 3 * index + 3);
    return { x, y, yaw };
  });
  function car(row, slot) {
    const [x, y, yaw, speed, distance, lap, status] = fields(row, slot);
    return { x, y, yaw, speed: Math.abs(speed), distance, lap, status: FORMAT.statuses[status], stepS };
  }
  return {
    stepS,
    car,
    rows: trial.rows,
    laps: trial.laps,
    /** By slot: the last row in which the car raced. */
    lastRows: range(slots).map((slot) => range(trial.rows).findLast((row) => onTrack(car(row, slot))) ?? 0),
    traffic: (row) => [...poses(still), ...poses(bots(row))],
  };
}

const onTrack = ({ status }) => status !== "park" && status !== "gone";

/** False where the referee lifted a car and put it down elsewhere. */
const continuous = (from, to) =>
  to.status !== "moved" && Math.hypot(to.x - from.x, to.y - from.y) <= (Math.max(from.speed, to.speed) + 1) * to.stepS;

/** The seconds of penalty that a car has still to serve. */
function penaltyLeft(trial, row, slot) {
  const now = row * trial.stepS;
  const latest = trial.incidents.findLast((incident) => incident.slot === slot && incident.time <= now + 1e-3);
  const left = latest && row < trial.lastRows[slot] ? latest.time + latest.penalty - now : 0;
  return left > 1e-3 ? left : 0;
}
