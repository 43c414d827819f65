// Each pairing with a learner: how its results change from heat to heat.

const MOST_AT_EACH_END = 10;

/** Each of `raced` is a heat, with its number in the pairing. */
const learningPairings = data.pairings.map((raced) => raced.map(([number, index]) => ({ number, heat: heats[index] })));

const carIn = (heat, entrant) => heat.cars.find((car) => car.entrant === entrant);

function learningSection() {
  const help = "A learner keeps what it learns through a pairing's heats, and starts each pairing afresh. Point at a chart to see a heat.";
  return [el("p.aside", help), paged(learningPairings, 6, (page) => el("div.stack", page.map(pairingCard)))];
}

function pairingCard(raced) {
  const [{ heat: first }] = raced;
  const field = [...new Set(raced.flatMap(({ heat }) => heat.cars.map((car) => car.entrant)))];
  const learners = field.filter(learns);
  const isDuel = field.length === 2 && stageOf(first).format !== "grand_prix";
  const shown = isDuel ? [...learners, ...field.filter((entrant) => !learns(entrant))] : learners;
  const [from, to] = [1, Math.max(raced.at(-1).number, 2)];
  const marks = [...new Set([from, ...ticks(from, to, 5).filter(Number.isInteger)])].map((number) => [number, number]);
  const reading = el("p.aside.reading");

  function onpoint(x) {
    const { number, heat } = raced[Math.min(firstReaching(raced.map((each) => each.number), x - 0.5), raced.length - 1)];
    const cars = inOrder(heat).filter((car) => shown.includes(car.entrant));
    charts.forEach((chart) => chart.pointAt(number));
    show(reading, el("a", { href: replayLink(heat) }, `Heat ${number}`), cars.map((car) => el("span", nameOf(car.entrant), ` ${outcome(heat, car)}`)));
  }
  const plots = [...paceCharts(raced, shown), isDuel ? leadChart(raced, shown[0]) : field.length > 1 && placeChart(raced, shown)];
  const charts = plots.filter(Boolean).map((plot) => lineChart({ atLeast: [], ...plot, marks, from, to, onpoint }));
  onpoint(to);

  const label = stageOf(first).format === "grand_prix" && first.match.label !== "Qualifying" ? "Races" : first.match.label;
  const where = [data.plannedStages > 1 && data.stageNames[first.stage], label].filter(Boolean).join(" · ");
  return el(
    "div.card.padded.pairing",
    el("h3", shown.map((entrant, place) => [place > 0 && (isDuel ? " against " : ", "), nameOf(entrant)]), " ", el("span.aside", where)),
    learners.map((entrant) => el("p.aside", prose(startAndEnd(raced, entrant)))),
    el("div.plots", charts),
    reading,
  );
}

/** A line through the heats in which `measure(car, heat)` gives the entrant a figure. */
function learningLine(raced, entrant, measure) {
  const own = raced.filter(({ heat }) => carIn(heat, entrant));
  const points = own.map(({ number, heat }) => [number, measure(carIn(heat, entrant), heat)]).filter(([, y]) => y !== null);
  return { points, colour: colour(entrant), dotted: points.length <= MOST_DOTS };
}

/** Times cannot be compared across tracks, so each track has its own charts. */
function paceCharts(raced, shown) {
  const byTrack = grouped(raced, ({ heat }) => heat.track);
  const pace = isTimed(stageOf(raced[0].heat))
    ? ["Laps", (car) => (car.status === "forfeit" ? null : car.laps.length), [0, 4]]
    : ["Time in s", (car) => car.time, []];
  const measures = [pace, ["Metres before it stopped", (car) => (car.status === "dnf" ? car.distance : null), [0]]];
  return [...byTrack].flatMap(([track, own]) => measures.map(([title, measure, atLeast]) => {
    const lines = shown.map((entrant) => learningLine(own, entrant, measure));
    const hasLearner = shown.some((entrant, index) => learns(entrant) && lines[index].points.length);
    const where = byTrack.size > 1 ? ` on ${data.tracks[track].name}` : "";
    return hasLearner && { title: `${title}${where}, by heat`, lines: lines.reverse(), atLeast };
  }));
}

function leadChart(raced, entrant) {
  let lead = 0;
  const line = learningLine(raced, entrant, (car, heat) => (lead += { won: 1, lost: -1, drawn: 0 }[fortune(heat, car)]));
  return { title: prose(`Heats won less heats lost so far, for ${entrants[entrant].name}`), lines: [line], atLeast: [-2, 2] };
}

function placeChart(raced, shown) {
  const beaten = (car, heat) => stageOf(heat).field.length - car.position;
  return { title: "Places above last, by heat", lines: shown.map((entrant) => learningLine(raced, entrant, beaten)), atLeast: [0, 4] };
}

/** Its first heats beside its last. Each end holds whole repeats, so both have the same tracks and sides. */
function startAndEnd(raced, entrant) {
  const own = raced.map(({ heat }) => heat).filter((heat) => carIn(heat, entrant));
  const stage = stageOf(own[0]);
  const repeat = stage.tracks * (["time_trial", "grand_prix"].includes(stage.format) ? 1 : 2);
  const size = repeat * Math.max(Math.floor(Math.min(own.length / 4, MOST_AT_EACH_END) / repeat), 1);
  function told(some) {
    const cars = some.map((heat) => carIn(heat, entrant));
    const times = cars.map((car) => car.time).filter((time) => time !== null);
    const fortunes = some.map((heat, index) => fortune(heat, cars[index]));
    const isOne = some.length === 1;
    return [
      fortunes[0] && (isOne ? fortunes[0].replace("drawn", "drew") : `won ${fortunes.filter((each) => each === "won").length}`),
      times.length < some.length && (isOne ? "did not finish" : `finished ${times.length || "none"}`),
      isTimed(stage) ? `drove ${count(sum(cars.map((car) => car.laps.length)), "lap")}` : times.length > 0 && `took ${seconds(sum(times) / times.length, 2)}${isOne ? "" : " on average"}`,
    ].filter(Boolean).join(" and ");
  }
  const { name } = entrants[entrant];
  if (own.length < 2 * size) return `In ${count(own.length, "heat")}, ${name} ${told(own)}.`;
  const ends = size > 1 ? `${size} heats` : "heat";
  return `In its first ${ends}, ${name} ${told(own.slice(0, size))}. In its last ${ends}, it ${told(own.slice(-size))}.`;
}
