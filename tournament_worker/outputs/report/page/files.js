// Loads a heat's files. They are scripts, since a page opened from a file may load nothing else.

const MISSING_REPLAY = "The replay file is not beside the page. Keep report.html in its folder, next to heats/.";
const MOST_KEPT = 32;

/** Returns a function of a heat, which resolves to what `unpack` makes of its file, or to null. */
function loader(file, callback, unpack) {
  const [arrivals, kept] = [new Map(), new Map()];
  window[callback] = (content) => arrivals.set(content.id, content);
  const load = (heat) => new Promise((resolve) => {
    const script = el("script", { src: `heats/${heat.id}/${file}` });
    script.onload = script.onerror = () => {
      const content = arrivals.get(heat.id);
      arrivals.delete(heat.id);
      script.remove();
      resolve(content ? unpack(content, heat) : null);
    };
    document.head.append(script);
  });
  return (heat) => {
    if (!kept.has(heat)) kept.set(heat, load(heat));
    const loading = kept.get(heat);
    if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
    return loading;
  };
}

const loadReplay = loader("replay.js", "tournamentReplay", async (content, heat) => {
  const replay = await unpackReplay(content, heat.cars.length, stageOf(heat).stepS).catch(() => null);
  if (replay) adoptIncidents(heat, replay.incidents);
  return replay;
});

const loadMoments = loader("moments.js", "tournamentMoments", ({ moments }) => moments);

const loadings = new Set();

/** An element that gets the content of an async function when that is ready. */
function eventually(selector, render) {
  const box = el(selector);
  const loading = render().then((content) => show(box, content)).finally(() => loadings.delete(loading));
  loadings.add(loading);
  return box;
}

/** Resolves when the page has stopped growing. */
async function settled() {
  while (loadings.size) await Promise.all(loadings);
}
