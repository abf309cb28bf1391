// Keeps the selection in the URL, polls the world, and wires the controls.
import { drawCharts } from "./charts.js";
import { WorldMap } from "./map.js";
import { byId, showPanels } from "./panels.js";

const POLL_MS = 120;
const chosen = () => new URLSearchParams(location.hash.slice(1));
const map = new WorldMap(byId("map"), pick);
// What the camera should go to when the next answer comes.
let goal = ["entity", "player"].find((key) => chosen().has(key)) ?? "world";
let world = null;

function choose(changes) {
  const params = chosen();
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) params.delete(key);
    else params.set(key, value);
  }
  history.replaceState(null, "", `#${params}`);
}

function select(key, id) {
  choose({ [key]: id });
  if (key === "player" && id !== null) goal = key;
}

// With a player selected, a click asks about an entity, even one that is another player's avatar.
function pick({ player, entity }) {
  if (player && !(entity && chosen().has("player"))) select("player", player);
  else select("entity", entity ?? null);
}

async function call(path, options = {}) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${chosen().get("token") ?? ""}` };
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The server is not answering.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function notify(text) {
  byId("notice").hidden = !text;
  byId("notice").textContent = text;
}

function reachGoal() {
  const target = world[goal];
  if (target) {
    if (target.scene !== null) choose({ scene: target.scene });
    const radius = world.player?.range && world.player.range + world.player.hysteresis;
    map.centreOn(goal === "player" ? target.viewpoints[0] : target.at, radius, goal === "player");
  } else if (!chosen().has("scene") && world.map.scenes[0][0] !== null) {
    return choose({ scene: world.map.scenes[0][0] });
  } else if (world.map.bounds) {
    if (goal === "world" || !map.isPlaced) map.fit(world.map.bounds);
  } else {
    return;
  }
  goal = null;
}

async function poll() {
  const params = chosen();
  const [asked, viewport] = [params.toString(), map.viewport()];
  const query = [...params].filter(([key, value]) => key !== "token" && value !== "");
  const answer = await (await call(`api/world?${new URLSearchParams([...query, ...Object.entries(viewport)])}`)).json();
  if (asked !== chosen().toString()) return;
  world = answer;
  if (goal) reachGoal();
  map.show(world, viewport);
  showPanels(world, params, select);
  drawCharts(byId("charts"), world.history);
}

const control = (command) =>
  call("api/playback", { method: "POST", body: JSON.stringify(command) }).catch((error) => notify(error.message));

byId("pause").onclick = () => control({ paused: !world.playback.paused });
byId("step").onclick = () => control({ step: true });
byId("speed").onchange = (event) => control({ speed: Number(event.target.value) });
byId("fit").onclick = () => (goal = "world");
for (const key of ["plane", "scene"]) {
  byId(key).onchange = (event) => {
    choose({ [key]: event.target.value });
    goal = "world";
  };
}
for (const key of ["player", "entity"]) byId(`${key}-close`).onclick = () => select(key, null);
byId("search").onsubmit = (event) => {
  event.preventDefault();
  goal = byId("search-kind").value;
  choose({ [goal]: byId("search-id").value.trim() });
};
onhashchange = () => (goal = ["entity", "player"].find((key) => chosen().has(key)) ?? goal);

// A hidden tab asks nothing, so it costs the server nothing.
for (;;) {
  if (!document.hidden) await poll().then(() => notify(""), (error) => notify(error.message));
  await new Promise((resume) => setTimeout(resume, byId("notice").hidden ? POLL_MS : 1000));
}
