// The seconds before an incident: the car's speed, its steering, and its camera frames.

const noMoments = (heat) =>
  `The speed, steering and camera frames are not beside the page. \`tournament render OUT ${heat.id} --simtrace\` makes them.`;
const NO_FRAMES = "Frames are kept only for a car's first incidents in a heat. `tournament render` with `--view onboard` films the rest.";

const momentOf = (incident) => eventually("div.moment", async () => {
  const moment = (await loadMoments(incident.heat))?.[incident.index];
  if (!moment) return el("p.aside", withCode(noMoments(incident.heat)));
  const from = Math.min(moment.times[0], -0.5);
  const marks = ticks(from, 0, 4).map((time) => [time, time ? `${time} s` : "0"]);
  const chart = (title, values, atLeast) => lineChart({
    title, marks, from, to: 0, atLeast,
    lines: [{ points: moment.times.map((time, index) => [time, values[index]]), colour: colour(incident.entrant) }],
  });
  const [speed, steering] = [moment.speed.at(-1), moment.steering.at(-1)];
  const turned = Math.abs(steering) < 0.5 ? "straight" : `${Math.abs(steering).toFixed(0)}° ${steering > 0 ? "left" : "right"}`;
  return [
    chart(`Speed: ${speed.toFixed(2)} m/s`, moment.speed, [0, 0.1]),
    chart(`Steering: ${turned}`, moment.steering, [-10, 10]),
    moment.frames ? frameStrip(moment) : el("p.aside", withCode(NO_FRAMES)),
  ];
});

function frameStrip({ frames, seen }) {
  const caption = seen ? "What its camera saw" : "The view from the car, drawn afterwards";
  return el(
    "figure.frames",
    el("figcaption", caption),
    el("img", { src: `data:image/jpeg;base64,${frames.jpeg}`, alt: `${caption}, just before the incident` }),
    el("div", frames.times.map((time) => el("span", time ? `${trimmed(-time, 1)} s before` : "The incident"))),
  );
}
