// Polls the world, keeps the link in step with the picture, and wires the controls.
import { Camera } from "./camera.js";
import { drawCharts } from "./charts.js";
import { byId, setText } from "./dom.js";
import { clipped, nameOf } from "./format.js";
import { showHeader, showPlayback, tickOf } from "./header.js";
import { showLegend } from "./legend.js";
import { isOwnEntry, readLink, writeLink } from "./link.js";
import { WorldMap } from "./map.js";
import { Panels } from "./panels.js";
import { fetchWorld, sendCommand } from "./server.js";

const POLL_MS = 120;
const RETRY_MS = 1000;
// After this long without an answer, the picture is marked as old.
const LATE_MS = 2000;
// Browsers ignore a page that rewrites its URL at every move of the pointer.
const SAVE_DELAY_MS = 100;

const camera = new Camera(byId("map"));
const map = new WorldMap(byId("map"), camera);
const panels = new Panels({ select, visit });

let link;
// The answer on show.
let world = null;
// Where the camera should go when the next answer comes: the "player", the "entity" or the "world".
let goal = null;
// Goes up with each change that makes an answer on its way out of date.
let revision = 0;
// Playback commands go one after another, and a poll waits for them.
let commands = Promise.resolve();
let endRest = () => {};
let saveTimer;
// What is wrong with the connection, and with what the user last asked for.
let trouble = null;
let problems = [];

function askAgain() {
  revision += 1;
  endRest();
}

function save(isStep = false) {
  clearTimeout(saveTimer);
  if (camera.isPlaced) {
    const [x, y] = camera.centre;
    Object.assign(link, { x, y, span: camera.span, follow: camera.follows ? 1 : null });
  }
  writeLink(link, isStep);
}

// Changes the link as one step of the browser's history.
function choose(changes) {
  if (Object.entries(changes).some(([key, value]) => link[key] !== value)) {
    save();
    Object.assign(link, changes);
    save(true);
  }
  problems = [];
  askAgain();
}

function select(key, name) {
  choose({ [key]: name });
  if (key !== "player") return;
  camera.follows = false;
  if (name !== null) visit(key);
}

function visit(key) {
  goal = { key, mayChangeScene: true };
  askAgain();
}

function control(command) {
  problems = [];
  askAgain();
  commands = commands.then(() => sendCommand(link, command)).catch((error) => problems.push(error.message));
}

// Makes the page show what the URL says.
function openLink(maySeek) {
  clearTimeout(saveTimer);
  const read = readLink();
  link = read.link;
  if (maySeek && link.tick !== null) control({ paused: true, seek_tick: link.tick });
  problems = read.problems;

  if ([link.x, link.y, link.span].includes(null)) {
    camera.isPlaced = false;
    camera.follows = false;
    const key = ["entity", "player"].find((key) => link[key] !== null) ?? "world";
    goal = { key, mayChangeScene: link.scene === null };
  } else {
    camera.place([Number(link.x), Number(link.y)], Number(link.span), link.follow !== null);
    goal = null;
  }
  askAgain();
}

// Where the goal is in the scene that `answer` shows, if it is there.
function placeOfGoal({ player, entity }) {
  if (goal?.key === "player") return player?.viewpoints_here[0];
  if (goal?.key === "entity" && entity?.here) return entity.at;
  return undefined;
}

function sceneToShow(answer) {
  const isElsewhere = goal?.mayChangeScene && !placeOfGoal(answer);
  const goalScene = isElsewhere ? answer[goal.key]?.scene : null;
  return goalScene ?? link.scene ?? answer.player?.scene ?? answer.map.scenes[0][0];
}

// Wide enough for a player's range, or for its whole view if the range has no end.
function spanAround(player) {
  if (!player) return null;
  if (player.range !== null && !player.sees_all) return 3 * (player.range + player.hysteresis);
  return 3 * Math.max(0, ...player.view.filter((ranked) => ranked.here).map((ranked) => ranked.distance));
}

function reachGoal(answer) {
  const place = placeOfGoal(answer);
  if (!camera.isPlaced || goal.key === "world") {
    // An empty world keeps the goal, so that the camera finds it once it has something.
    if (!answer.map.bounds) return;
    camera.fit(answer.map.bounds);
  }
  if (place) camera.place(place, spanAround(answer.player), goal.key === "player");
  goal = null;
  save();
  askAgain();
}

function receive(answer, viewport) {
  const { timeline, playback } = answer;
  showPlayback(answer);
  if (timeline && timeline.wanted !== timeline.position) return;

  const scene = sceneToShow(answer);
  if (scene !== link.scene) {
    link.scene = scene;
    save();
    askAgain();
    return;
  }
  const tick = timeline && playback.paused ? timeline.tick : null;
  if (tick !== link.tick) {
    link.tick = tick;
    save();
  }
  if (goal) reachGoal(answer);
  if (camera.follows) camera.centre = answer.player?.viewpoints_here[0] ?? camera.centre;

  world = answer;
  map.show(world, viewport);
  panels.show(world, link);
  showHeader(world, link);
  showLegend(world);
  drawCharts(byId("charts"), world.history);
}

function showNotices() {
  const lines = [...problems];
  if (trouble) lines.push(world ? `${trouble} This picture is of tick ${tickOf(world)}.` : trouble);
  for (const key of ["player", "entity"]) {
    if (link[key] !== null && world?.[`${key}_id`] === null && !byId(key).hidden) {
      lines.push(`No ${key} has the id “${clipped(link[key])}”.`);
    }
  }
  setText("notice", lines.join("\n"));
  byId("notice").hidden = lines.length === 0;
  document.body.classList.toggle("stale", trouble !== null);
}

// Returns false if its question was out of date by the time of the answer.
async function poll() {
  const lateTimer = setTimeout(() => {
    trouble ??= "No answer yet: the server is stalled, or its resolver is not ticking.";
    showNotices();
  }, LATE_MS);
  const asked = revision;
  await commands;
  const viewport = camera.viewport();
  const outcome = await fetchWorld(link, viewport).then(
    (answer) => ({ answer }),
    (error) => ({ trouble: error.message }),
  );
  clearTimeout(lateTimer);
  trouble = outcome.trouble ?? null;
  if (outcome.answer && asked === revision) receive(outcome.answer, viewport);
  showNotices();
  return asked === revision;
}

// With a player selected, a click asks about an entity, even one that is another player's avatar.
function pick(pixel) {
  const { player, entity } = map.find(pixel);
  if (player && !(entity && link.player !== null)) select("player", nameOf(world, player));
  else select("entity", entity ? nameOf(world, entity) : null);
}

camera.listen({
  onClick: pick,
  onMove() {
    goal = null;
    map.draw();
    clearTimeout(saveTimer);
    saveTimer = setTimeout(save, SAVE_DELAY_MS);
  },
});
byId("fit").onclick = () => visit("world");
for (const key of ["plane", "scene"]) {
  byId(key).onchange = (event) => {
    choose({ [key]: event.target.value });
    visit(key === "plane" && camera.follows ? "player" : "world");
    camera.follows = false;
  };
}
for (const key of ["player", "entity"]) byId(`${key}-close`).onclick = () => select(key, null);
byId("search").onsubmit = (event) => {
  event.preventDefault();
  const key = byId("search-kind").value;
  const name = byId("search-id").value.trim();
  if (key === "tick") {
    control({ paused: true, seek_tick: name });
  } else {
    select(key, name);
    visit(key);
  }
};
byId("pause").onclick = () => {
  const paused = byId("pause").textContent === "Pause";
  // A second press may come before the server has answered the first.
  setText("pause", paused ? "Play" : "Pause");
  control({ paused });
};
byId("step").onclick = () => control({ step: true });
byId("step-back").onclick = () => control({ step_back: true });
byId("speed").onchange = (event) => control({ speed: Number(event.target.value) });
byId("timeline").oninput = (event) => control({ seek: Number(event.target.value) });
// Back undoes a selection, and leaves a recording where it is.
onhashchange = () => openLink(!isOwnEntry());

openLink(true);
for (;;) {
  // A hidden tab asks nothing, so it costs the server nothing.
  const isCurrent = document.hidden || (await poll());
  if (!isCurrent) continue;
  await new Promise((resolve) => {
    endRest = resolve;
    setTimeout(resolve, trouble ? RETRY_MS : POLL_MS);
  });
}
