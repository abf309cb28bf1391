// What the map's colours and marks mean, and what it leaves out.
import { colourOf } from "./colours.js";
import { element, fill, muted, swatch } from "./dom.js";
import { compareNames, count, whole } from "./format.js";
import { notesOnSight } from "./sight.js";

const MOST_KINDS = 12;

function notesOn({ map, player, ghosts }) {
  const notes = [];
  if (map.kinds.length > MOST_KINDS) notes.push(`and ${count(map.kinds.length - MOST_KINDS, "rarer kind")}`);
  if (map.density) notes.push(`Density of ${count(map.in_viewport, "entity", "entities")}`, "Zoom in to see each one");
  if (map.in_viewport === 0) notes.push("No entities here");

  if (player && map.entities.length > 0) {
    const isCut = player.visible > player.view.length;
    notes.push(isCut ? `Dim: not in the first ${player.view.length} of this view` : "Dim: not in this view");
  }
  if (map.children.length > 0) notes.push("Square: a child, on its parent");
  if (ghosts.ids.length > 0) notes.push("Hollow dot: a ghost, which another node owns");
  if (map.radii.length > 0) notes.push("Disc: an entity's radius");
  if (map.passive_players.length > 0) notes.push("Dashed ring: a passive player");

  if (map.players_in_viewport > map.players.length) {
    notes.push(`Showing ${whole(map.players.length)} of ${count(map.players_in_viewport, "player")}`);
  }
  if (map.zones_in_viewport > map.zones.length) {
    notes.push(`Showing ${whole(map.zones.length)} of ${count(map.zones_in_viewport, "zone")}`);
  }
  if (map.custom_zones > 0) notes.push(`Not drawn: ${count(map.custom_zones, "custom zone")}`);
  return notes;
}

export function showLegend(world) {
  const kinds = world.map.kinds.map((name) => ({ name, colour: colourOf(world, name), number: 0 }));
  for (const [, , kind] of world.map.entities) kinds[kind].number += 1;
  const byName = (a, b) => compareNames(a.name, b.name);
  kinds.sort((a, b) => b.number - a.number || byName(a, b));
  const commonest = kinds.slice(0, MOST_KINDS).sort(byName);
  const notes = [...notesOn(world), ...notesOnSight(world)];

  fill("legend", [commonest, notes], () => [
    ...commonest.map(({ name, colour, number }) => element("li", {}, swatch(colour), `${name || "(no kind)"} `, muted(whole(number)))),
    ...notes.map((note) => element("li", { className: "muted" }, note)),
  ]);
}
