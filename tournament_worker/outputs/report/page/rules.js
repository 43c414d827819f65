// A stage's rules, and what its score means, in words.

const byPoints = (stage) => stage.rules.rank_by === "roboracer";
const byTime = (stage) => stage.format === "time_trial" && !byPoints(stage);
const challengerOf = (stage) => (stage.format === "gauntlet" ? stage.matches[0].entrants[0] : null);
const onWhat = (rule) => (rule === "lot" ? "by lot" : `on ${data.deciders[rule]}`);

function scoreText(stage, { entrant, score }) {
  if (typeof score === "string") return score;
  if (entrant === challengerOf(stage) && !stage.rules.sum_points) return "Challenger";
  stage.digits ??= digitsApart(stage.placings.flatMap((row) => row.score ?? []), byTime(stage) ? 3 : 2);
  if (byTime(stage)) return seconds(score, stage.digits);
  return (stage.scoreTitle === "Margin" && score > 0 ? "+" : "") + trimmed(score, stage.digits);
}

function scoreMeaning(stage) {
  const meanings = {
    time_trial: trialMeaning,
    round_robin: pairingPoints,
    swiss: () => `${pairingPoints(stage)} With an odd number of entrants, one sits out each round. That bye scores as if it had won every heat.`,
    gauntlet: gauntletMeaning,
    knockout: knockoutMeaning,
    grand_prix: grandPrixMeaning,
  };
  return prose(meanings[stage.format](stage)) + (stage.rules.sum_points ? " Each entrant starts with its points from the stages before." : "");
}

function trialMeaning(stage) {
  const { rules, tracks, race } = stage;
  if (byPoints(stage)) return "A point for each entrant beaten on best lap, and one for each beaten on the longest run of laps without an incident.";
  const summed = tracks > 1 ? `, added up over the ${tracks} tracks` : "";
  if (rules.rank_by === "best_lap") return `Time is the entrant's best lap${tracks > 1 ? " on each track" : ""}${summed}. Lower is better.`;
  if (rules.rank_by === "consecutive_laps") return `Time is the entrant's best ${rules.consecutive_laps} laps in a row${summed}. Lower is better.`;
  const run = `${count(race.laps, "lap")}, with penalties`;
  if (rules.until) return `Time is the mean for a run of ${run}${summed}. Lower is better.`;
  const runs = rules.repeats > 1 ? `the sum of ${rules.repeats} runs` : "that of one run";
  return `Time is ${runs} of ${run}${summed}. Lower is better.`;
}

function pairingPoints({ rules, heatsPerGame }) {
  const [win, loss, draw = (win + loss) / 2] = rules.points ?? [1, 0];
  const scaled = rules.until || rules.best_of > 1 ? ` A longer pairing is scaled down to count as ${count(heatsPerGame, "heat")}.` : "";
  return `A heat scores ${count(win, "point")} for a win, ${draw} for a draw and ${loss} for a loss. A forfeit scores nothing.${scaled}`;
}

function gauntletMeaning(stage) {
  const { name } = entrants[challengerOf(stage)];
  return `${name} is the challenger, and meets each of the others. Their margin is the points that they won against ${name}, less those that they lost. ` +
    `${stage.rules.sum_points ? "That margin is added to the total." : `Whoever has a margin above 0 beat ${name}, and ranks above it.`} ${pairingPoints(stage)}`;
}

function knockoutMeaning({ rules, countsGames, heatsPerGame }) {
  const pairing = countsGames
    ? `A pairing is the best of ${rules.best_of} games, each of ${count(heatsPerGame, "heat")}. A game with equal heats goes to a tie-break, and equal games to the points of all heats.`
    : rules.best_of > 1 && !rules.until ? `A pairing is the best of ${rules.best_of} heats.` : "A pairing with equal heats goes to a tie-break.";
  return `Entrants rank by the round that they reached. A bye takes one into the next round without a race. ${pairing}`;
}

function grandPrixMeaning({ rules, matches, field }) {
  const group = matches.find(({ label, entrants: cars }) => label !== "Qualifying" && cars.length < field.length);
  const split = matches.some(({ ahead }) => ahead > 0) ? "Each group's places follow those of the group that qualified ahead of it" : "The groups' results are ranked together";
  return `Each race gives ${rules.points.join(", ")} points, from first place down.${group ? ` The field races in groups. ${split}.` : ""}`;
}

function rulesText(stage) {
  const { format, rules, race, advanced } = stage;
  const sides = rules.single_heats
    ? "The better seed starts in front, and the cars swap places after each heat."
    : "Each pairing races every seed from both sides of the grid.";
  return [
    `${isTimed(stage) ? `Heats of ${trimmed(rules.duration_s)} s` : count(race.laps, "lap")} in the ${race.car} car.`,
    race.max_speed_mps && `Speed is capped at ${race.max_speed_mps} m/s.`,
    race.sensors && `Entrants may read ${race.sensors.length ? `only ${race.sensors.join(" and ")}` : "no sensor"}.`,
    !["time_trial", "grand_prix"].includes(format) && sides,
    rules.best_of > 1 && format !== "knockout" && `Best of ${rules.best_of} ${rules.single_heats ? "heats" : "games"}.`,
    rules.until && `${format === "time_trial" ? "The slower drop out, and it ends when one is the best" : "It ends when one is better"} with ${trimmed(100 * rules.until.confidence)}% confidence, or after ${count(rules.until.max_repeats, "repeat")}.`,
    rules.until && stage.field.some(learns) && "A pairing with a learner is not tested, and races them all.",
    `Ties go to ${[...rules.tie_breaks, "lot"].map((rule) => data.deciders[rule]).join(", then ")}.`,
    rules.tie_breaks.includes("time") && "Aggregate time compares the share of heats finished, then their mean time, then the distance covered.",
    advanced.length > 0 && `${advanced.length} advanced.`,
  ].filter(Boolean).join(" ");
}

/** What placed an entrant in a stage, beside its score. */
function placingNotes({ figures, tieBreak }) {
  const notes = [...figures, tieBreak && `ahead of the next ${onWhat(tieBreak)}`].filter(Boolean);
  return notes.length > 0 && el("small.why", sentence(notes.join(" · ")));
}
