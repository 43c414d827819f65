// The lists of all heats and all incidents.

const MOST_MARKS = 1500;

const filmed = (heat) => heat.cars.some((car) => car.videos.length);

function heatsSection() {
  const kinds = [
    ["All heats", () => true],
    ["With video", filmed],
    ["With incidents", incidentCount],
    ["With a DNF or forfeit", (heat) => heat.cars.some((car) => car.status !== "finished")],
  ].filter(([, test]) => heats.some(test));
  const chosen = { entrant: -1, rival: -1, kind: 0 };
  const box = el("div");
  function draw(change) {
    Object.assign(chosen, change);
    const raced = (heat, entrant) => entrant < 0 || heat.cars.some((car) => car.entrant === entrant);
    const kept = heats.filter((heat) => raced(heat, chosen.entrant) && raced(heat, chosen.rival) && kinds[chosen.kind][1](heat));
    return show(box, kept.length ? paged(kept, 12, heatTable) : el("p.card.padded", "No heat matches."));
  }
  const rivals = [[-1, "Against anyone"], ...entrants.map(({ name }, index) => [index, `Against ${name}`])];
  const controls = el(
    "div.controls",
    entrantMenu((entrant) => draw({ entrant })),
    contested && entrants.length > 2 && menu("Opponent", rivals, (rival) => draw({ rival })),
    menu("Kind of heat", kinds.map(([text], index) => [index, text]), (kind) => draw({ kind })),
  );
  return [el("p.aside", "Cars are in finishing order. Choose a heat for its replay and videos."), controls, draw({})];
}

function heatTable(page) {
  const finisher = (car) => el("span", nameOf(car.entrant), el("span.aside", outcome(car)));
  const finishers = ({ cars }) => el("div.finishers", [...cars].sort((a, b) => a.position - b.position).map(finisher));
  const extras = (heat) => [
    heat.cars.filter((car) => car.position === 1).length > 1 && el("span.tag", "draw"),
    incidentCount(heat) > 0 && el("span.tag.caution", count(incidentCount(heat), "incident")),
    filmed(heat) && el("span.tag", "video"),
  ];
  return table([
    ["Heat", "", (heat) => el("a", { href: replayLink(heat) }, heat.id)],
    ["Where", "aside.spare", occasion],
    ["Result", "", finishers],
    ["", "number.spare", extras],
  ], page);
}

function incidentsSection() {
  const all = readIncidents(data.incidents, heats);
  const total = heats.reduce((sum, heat) => sum + incidentCount(heat), 0);
  if (!total) return el("p.aside", "None: no car left the track, crashed, stalled or reversed.");
  const rules = [...new Set(all.map(kindOf))];
  const chosen = { entrant: -1, rule: -1, track: all[0]?.heat.track ?? 0 };
  const box = el("div.split");
  function draw(change) {
    Object.assign(chosen, change);
    const track = data.tracks[chosen.track];
    const kept = all.filter((each) => each.heat.track === chosen.track
      && (chosen.entrant < 0 || each.entrant === chosen.entrant) && (chosen.rule < 0 || kindOf(each) === rules[chosen.rule]));
    const stride = Math.ceil(kept.length / MOST_MARKS);
    const marks = kept.filter((_, index) => index % stride === 0).map((incident) => incidentMark(track, incident));
    return show(
      box,
      kept.length ? paged(kept, 10, incidentTable) : el("p.card.padded", "No incident matches."),
      el("div.card.padded", trackMap(track, `Where incidents happened on ${track.name}`, marks)),
    );
  }
  const controls = el(
    "div.controls",
    trackMenu((track) => draw({ track }), chosen.track),
    entrantMenu((entrant) => draw({ entrant })),
    menu("Rule", [[-1, "All rules"], ...rules.map((rule, index) => [index, sentence(rule)])], (rule) => draw({ rule })),
  );
  const cut = all.length < total && ` The first ${all.length.toLocaleString("en")} are listed here; each heat's replay has all of its own.`;
  return [el("p.aside", `${count(total, "incident")}. Choose one to see it in the replay.`, cut), controls, draw({})];
}

const incidentTable = (page) => table([
  ["Time", "", incidentLink],
  ["Heat", "aside.spare", ({ heat }) => heat.id],
  ["Car", "", ({ entrant }) => nameOf(entrant)],
  ["Incident", "wraps", describeIncident],
  ["Penalty", "number", ({ penalty }) => `${trimmed(penalty)} s`],
], page);
