// The tournament as `data.py` packed it, unpacked. An entrant is its index in the standings.

const data = JSON.parse(document.getElementById("data").textContent);
const entrants = data.standings;

for (const namesakes of grouped(data.tracks, ({ name }) => name).values()) {
  namesakes.slice(1).forEach((track, index) => { track.name += ` (${index + 2})`; });
}

const rightToLeft = entrants.map(({ name }) => name).filter((name) => /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u202a-\u202e]/.test(name));

/** A sentence with names in it. One that is written right to left would take the figures after it along. */
const prose = (text) => rightToLeft.reduce((whole, name) => whole.replaceAll(name, () => `\u2068${name}\u2069`), text);

/** Its heats run for a time, not for a number of laps. */
const isTimed = (stage) => stage.rules.duration_s !== null;

const heats = data.heats.map(([id, stage, track, seed, final, cars, film]) => ({
  id, stage, track, seed, final, film,
  cars: cars.map(([entrant, position, status, time, laps, incidents, rare]) => (
    { entrant, position, status, time, laps, incidents, videos: [], lapGaps: [], distance: 0, ...rare }
  )),
}));

for (const stage of data.stages) {
  stage.matches = stage.matches.map(([names, raced, label, detail]) => (
    { entrants: names, heats: raced.map((index) => heats[index]), label, ...detail }
  ));
  for (const match of stage.matches) {
    for (const heat of match.heats) {
      heat.match = match;
      // A grand prix may be raced in groups. What counts is the place in the whole race.
      match.positions?.forEach((position, slot) => { heat.cars[slot].position = position; });
    }
  }
}

const stageOf = (heat) => data.stages[heat.stage];
const colour = (entrant) => entrants[entrant].colour;
const learns = (entrant) => data.learners.includes(entrant);
const nameOf = (entrant) => badge(entrants[entrant]);
const inOrder = (heat) => [...heat.cars].sort((a, b) => a.position - b.position);
const incidentCount = (heat) => sum(heat.cars.map((car) => car.incidents));
const isGroup = (heat) => heat.match.positions?.length > 0 && heat.cars.length < stageOf(heat).field.length;

/** Otherwise each lap is a trial from the grid. */
const isOneTrial = (heat) => stageOf(heat).race.continuous && data.tracks[heat.track].closed;

/** "won", "lost" or "drawn", or null for a car that raced alone. */
function fortune(heat, car) {
  if (heat.cars.length < 2) return null;
  if (car.position > 1) return "lost";
  return heat.cars.some((other) => other !== car && other.position === 1) ? "drawn" : "won";
}

function replayLink(heat, trial = 0, time = 0) {
  return `#replay/${heat.id}` + (trial || time ? `/${trial + 1}/${time.toFixed(2)}` : "");
}

function occasion(heat) {
  const stage = (data.plannedStages > 1 || !heat.match.label) && data.stageNames[heat.stage];
  return [...new Set([stage, heat.match.label, data.tracks[heat.track].name])].filter(Boolean).join(" · ");
}

/** The figure that placed a car, with enough decimals to tell it from the others in its heat. */
function outcome(heat, car) {
  if (car.status === "forfeit") return "Forfeit";
  const alike = heat.cars.filter(({ status }) => status === car.status);
  if (car.status === "dnf") {
    const distance = car.distance.toFixed(digitsApart(alike.map((each) => each.distance), 1));
    const { laps } = stageOf(heat).race;
    return `DNF at ${distance} m${isOneTrial(heat) || laps === 1 ? "" : ` over ${laps} trials`}${car.spent ? ", out of resets" : ""}`;
  }
  return isTimed(stageOf(heat)) ? count(car.laps.length, "lap") : seconds(car.time, digitsApart(alike.map(({ time }) => time), 3));
}

/** Tells a heat's incidents, in the order of its record, where they belong. */
function adoptIncidents(heat, incidents) {
  const laterOnes = new Set();
  for (let index = incidents.length - 1; index >= 0; index--) {
    const incident = incidents[index];
    const key = incident.trial * heat.cars.length + incident.slot;
    incident.isLast = !laterOnes.has(key);
    laterOnes.add(key);
    Object.assign(incident, { heat, index, entrant: heat.cars[incident.slot].entrant });
  }
  return incidents;
}

function describeIncident({ heat, rule, hit, otherSlot }) {
  if (otherSlot >= 0) return ["Hit ", el("bdi", entrants[heat.cars[otherSlot].entrant].name)];
  return hit && hit !== "wall" ? `Hit ${hit === "obstacle" ? "an" : "a"} ${hit}` : sentence(kindOf({ rule, hit }));
}

/** The incident that takes a car's last reset costs no seconds: it ends its race. */
function consequence({ heat, slot, rule, penalty, isLast }) {
  if (penalty > 0) return `Penalty ${trimmed(penalty)} s`;
  const due = stageOf(heat).race[rule === "crashed" ? "collision_penalty_s" : "off_track_penalty_s"];
  const { status, reason } = heat.cars[slot];
  const retired = isLast && rule !== "intervention" && status !== "finished" && (due > 0 || reason?.endsWith("no resets left"));
  return retired ? "Retired" : "No penalty";
}

function incidentLink({ heat, trial, time }) {
  return el("a", { href: replayLink(heat, trial, time) }, !isOneTrial(heat) && `Trial ${trial + 1}, `, seconds(time, 2));
}
