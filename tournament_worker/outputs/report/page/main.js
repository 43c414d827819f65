// Lays out the sections, and follows links.

function addSection(id, title, content, label = title) {
  document.querySelector("main").append(el("section", { id }, el("h2", title), content));
  document.getElementById("contents").append(el("a", { href: `#${id}` }, label));
}

async function followAddress() {
  const { place } = address;
  const [section] = place.split("/");
  await replay?.open(section === "replay" ? place : "");
  await settled();
  document.getElementById(section)?.scrollIntoView();
}

readAddress();
keepTablesFitting(document.querySelector("main"));
header();
addSection("standings", "Standings", standingsSection());
data.stages.forEach((stage, index) => addSection(`stage-${index + 1}`, data.stageNames[index], stageSection(stage)));
const replay = heats.length ? replaySection() : null;
if (replay) {
  if (learningPairings.length) addSection("learning", "Learning", learningSection());
  addSection("laps", "Lap times", lapsSection());
  if (entrants.length > 1) addSection("compare", "Where time is lost", comparisonSection(), "Time lost");
  addSection("lines", "Racing lines", linesSection());
  addSection("replay", heats.some(filmed) ? "Replay and video" : "Replay", replay.content, "Replay");
  addSection("heats", "Heats", heatsSection());
  addSection("incidents", "Incidents", incidentsSection());
}

addEventListener("hashchange", () => {
  readAddress();
  followAddress();
});
addEventListener("click", (event) => {
  const link = event.target.closest("a")?.getAttribute("href");
  if (!link?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  moveTo(link);
  followAddress();
});
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => { each.open = true; }));
await followAddress();
document.body.dataset.ready = "";
