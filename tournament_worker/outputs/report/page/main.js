// Lays out the sections, and follows links of the form #replay/HEAT/TRIAL/SECONDS.

function addSection(id, title, content) {
  document.querySelector("main").append(el("section", { id }, el("h2", title), content));
  document.getElementById("contents").append(el("a", { href: `#${id}` }, title));
}

async function followLink() {
  const [page, id, trial, time] = location.hash.slice(1).split("/");
  const heat = page === "replay" && heats.find((each) => each.id === id);
  if (!heat) return false;
  await openReplay(heat, Math.max(0, (parseInt(trial, 10) || 1) - 1), Number(time) || 0);
  await linesDrawn;
  document.getElementById("replay").scrollIntoView();
  return true;
}

header();
addSection("standings", "Standings", standingsSection());
data.stages.forEach((stage, index) => addSection(`stage-${index + 1}`, stage.title, stageSection(stage)));
if (heats.length) {
  addSection("laps", "Lap times", lapsSection());
  addSection("lines", "Racing lines", linesSection());
  addSection("replay", heats.some(filmed) ? "Replay and video" : "Replay", theatre);
  addSection("heats", "Heats", heatsSection());
  addSection("incidents", "Incidents", incidentsSection());

  addEventListener("hashchange", followLink);
  addEventListener("click", ({ target }) => {
    // A link to the moment that the address already names changes nothing, and must still work.
    if (target.closest("a")?.getAttribute("href") === location.hash) followLink();
  });
  if (!(await followLink())) openReplay(heats.findLast(filmed) ?? heats.findLast(({ final }) => final) ?? heats.at(-1));
}
