// Fetches the parts of the show ahead of time, so that it plays on for a while without the server.

const RETRY_S = 1;
const KEPT_HEATS = 24;

/** What has arrived, by name. The part that was last wanted comes last. */
function shelf(capacity, load) {
  const parts = new Map();
  function part(name) {
    const id = `${feed.state.showing}/${name}`;
    let entry = parts.get(id);
    if (!entry || localS() > entry.retryS) {
      const fresh = { value: null, retryS: Infinity };
      fresh.arrival = load(name).then((value) => {
        fresh.retryS = value ? Infinity : localS() + RETRY_S;
        return (fresh.value = value);
      });
      entry = fresh;
    }
    parts.delete(id);
    parts.set(id, entry);
    if (parts.size > capacity) parts.delete(parts.keys().next().value);
    return entry;
  }
  /** `now` gives null until the part is there, and `soon` a promise. */
  return { now: (name) => part(name).value, soon: (name) => part(name).arrival };
}

const fetchPart = async (name) => JSON.parse(await fetchText(`live/${feed.state.showing}/${name}.json`));

const parts = shelf(KEPT_HEATS, fetchPart);
const events = shelf(1, fetchEvent);
const heats = shelf(KEPT_HEATS, fetchHeat);

async function fetchEvent(name) {
  const event = await fetchPart(name);
  const colours = new Map(event?.colours);
  return event && { name: event.name, entrant: (who) => ({ name: who, colour: colours.get(who) }) };
}

async function fetchHeat(number) {
  const card = await fetchPart(`heat/${number}`);
  if (!card) return null;
  const [event, track, script] = await Promise.all([
    events.soon("event"),
    parts.soon(`track/${card.track}`),
    fetch(`heats/${card.id}/replay.js`, { signal: AbortSignal.timeout(TIMEOUT_MS) })
      .then((response) => (response.ok || response.status === 404 ? response.text() : null))
      .catch(() => null),
  ]);
  if (!event || !track || script === null) return null;
  return { ...card, track, cars: card.names.map(event.entrant), trials: await readTrials(script, card), event };
}

/** None if the file is missing or cut short. The heat's cards are shown all the same. */
async function readTrials(script, { names, stepS }) {
  try {
    const replay = JSON.parse(script.slice(script.indexOf("(") + 1, script.lastIndexOf(")")));
    return (await unpackReplay(replay, names.length, stepS)).trials;
  } catch {
    return [];
  }
}

async function fetchAhead(numbers) {
  for (const number of numbers) if (!(await heats.soon(number))) return;
}
