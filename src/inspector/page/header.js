// The totals, the choice of scene and plane, and the playback controls.
import { byId, element, fill, setText } from "./dom.js";
import { compareNames, count, whole } from "./format.js";

export const tickOf = (world) => world.timeline?.tick ?? whole(world.tick);

// Changing a menu under the user's hand would undo a choice that is being made.
function setValue(id, value) {
  if (!byId(id).matches(":active") && byId(id).value !== String(value)) byId(id).value = value;
}

export function showHeader(world, link) {
  const { entities, players, map } = world;
  setText("totals", `tick ${tickOf(world)} · ${count(entities, "entity", "entities")} · ${count(players, "player")}`);

  const chosen = link.scene ?? "";
  const scenes = [...new Set([chosen, ...map.scenes.map(([id]) => id ?? "")])].sort(compareNames);
  const unlisted = map.scene_count - map.scenes.length;
  fill("scene", [scenes, unlisted], () => {
    const options = scenes.map((id) => element("option", { value: id }, id ? `scene ${id}` : "no scene"));
    if (unlisted > 0) options.push(element("option", { disabled: true }, `and ${whole(unlisted)} smaller`));
    return options;
  });
  setValue("scene", chosen);
  setValue("plane", link.plane ?? "xy");
}

export function showPlayback({ playback, timeline }) {
  byId("playback").hidden = !playback;
  for (const id of ["step-back", "timeline", "position", "search-tick"]) byId(id).hidden = !timeline;
  if (!playback) return;
  setValue("speed", playback.speed);

  const isAtEnd = timeline !== null && timeline.position === timeline.last;
  let action = "Pause";
  if (playback.paused) action = isAtEnd ? "Play again" : "Play";
  setText("pause", action);
  if (!timeline) return;

  const { position, wanted, last, tick } = timeline;
  Object.assign(byId("timeline"), { max: last, ariaValueText: `tick ${tick}` });
  setValue("timeline", wanted);
  const progress = `${whole(position + 1)} of ${whole(last + 1)}`;
  if (wanted !== position) setText("position", `Seeking, at ${progress}`);
  else setText("position", isAtEnd ? `${progress} · the end` : progress);
}
