// Everything beside the map. Names from the world only ever become text nodes.
import { colourOf } from "./map.js";

export const byId = (id) => document.getElementById(id);
const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
const shown = (number, digits) => (number === null ? "∞" : number.toFixed(digits));

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function swatch(colour) {
  const dot = element("b", {});
  dot.style.background = colour;
  return dot;
}

// Rebuilding only on a change keeps focus and open menus.
function fill(id, key, build) {
  const [parent, text] = [byId(id), JSON.stringify(key)];
  if (parent.shownKey !== text) Object.assign(parent, { shownKey: text }).replaceChildren(...build());
}

// A live list may be rebuilt between a press and its release, so the press selects.
function choice(tag, action, properties, ...children) {
  return element(tag, { ...properties, onpointerdown: action, onclick: action }, ...children);
}

function showHeader({ tick, entities, players, map, playback }, params) {
  byId("totals").textContent = `tick ${tick.toLocaleString("en")} · ${count(entities, "entity", "entities")} · ${count(players, "player")}`;
  const scenes = [...new Set([...map.scenes.map(([id]) => id ?? ""), params.get("scene") ?? ""])].sort((a, b) => a.length - b.length || a.localeCompare(b));
  fill("scene", scenes, () => scenes.map((id) => element("option", { value: id }, id ? `scene ${id}` : "no scene")));
  const values = { scene: params.get("scene") ?? "", plane: params.get("plane") ?? "xy", speed: playback?.speed };
  for (const [id, value] of Object.entries(values)) {
    if (document.activeElement !== byId(id)) byId(id).value = value;
  }
  byId("playback").hidden = !playback;
  byId("pause").textContent = playback?.paused ? "Play" : "Pause";
}

function showLegend({ map, player }) {
  const counts = map.kinds.map((kind, number) => [kind, map.entities.filter((entity) => entity[2] === number).length]);
  const items = counts.sort((a, b) => b[1] - a[1]).slice(0, 12).sort();
  const notes = map.density ? [`Density of ${count(map.in_viewport, "entity", "entities")}`, "Zoom in to see each one"] : [];
  if (!map.density && player) notes.push("Dim: not in this view");
  if (!map.density && !items.length) notes.push("Nothing here");
  byId("legend").replaceChildren(
    ...items.map(([kind, number]) => element("li", {}, swatch(colourOf(kind)), `${kind || "(no kind)"} `, element("span", { className: "muted" }, String(number)))),
    ...notes.map((note) => element("li", { className: "muted" }, note)),
  );
}

function showPlayer({ player, changes }, params, select) {
  byId("player-title").textContent = `Player ${params.get("player")}`;
  byId("player-facts").textContent = player
    ? `${player.visible} visible, cap ${player.cap ?? "∞"} · range ${player.range ?? "∞"} · hysteresis ${player.hysteresis}`
    : "No such player is registered.";
  fill("changes", changes, () =>
    changes.map(({ id, tick, entered }) =>
      choice("button", () => select("entity", id), { className: entered ? "good" : "bad", title: `tick ${tick}` }, `${entered ? "+" : "−"}${id}`),
    ),
  );
  fill("view", [player?.view, params.get("entity")], () =>
    (player?.view ?? []).map(({ id, kind, distance, priority }, rank) => {
      const cells = [String(rank + 1), id, kind, shown(distance, 1), shown(priority, 2)].map((text) => element("td", {}, text));
      cells[2].style.color = colourOf(kind);
      return choice("tr", () => select("entity", id), { className: id === params.get("entity") ? "selected" : "" }, ...cells);
    }),
  );
}

function showEntity({ entity }, params, playerChips) {
  byId("entity-title").textContent = `Entity ${params.get("entity")}`;
  const facts = entity && [entity.kind, `at ${entity.position.map((value) => shown(value, 1)).join(", ")}`, entity.scene && `scene ${entity.scene}`];
  byId("entity-facts").textContent = facts?.filter(Boolean).join(" · ") ?? "No such entity exists.";
  const [isVisible, line] = entity?.explanation ?? [null, "Pick a player to learn whether it sees this, and why."];
  Object.assign(byId("explanation"), { hidden: !entity, textContent: line, className: { true: "good", false: "bad", null: "muted" }[isVisible] });
  fill("observers", [entity?.observer_count, entity?.observers], () =>
    entity ? [element("span", { className: "muted" }, `Seen by ${count(entity.observer_count, "player")}`), ...playerChips(entity.observers)] : [],
  );
}

export function showPanels(world, params, select) {
  const playerChips = (ids) => ids.map((id) => choice("button", () => select("player", id), {}, id));
  const nearby = world.map.players.map(([id]) => id).sort((a, b) => a - b).slice(0, 120);
  byId("entity").hidden = !params.has("entity");
  byId("player").hidden = !params.has("player");
  byId("picker").hidden = params.has("player");
  fill("players", nearby, () => playerChips(nearby));
  showHeader(world, params);
  showLegend(world);
  showPlayer(world, params, select);
  showEntity(world, params, playerChips);
}
