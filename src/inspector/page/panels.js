// The panels beside the map: the selected player and entity, or the players to pick from.
import { colourOf } from "./colours.js";
import { byId, element, fill, muted, onChoice, setText, swatch } from "./dom.js";
import { amount, clipped, compareNames, count, nameOf, whole } from "./format.js";

const MOST_TO_PICK = 120;

// The names of what `id` stands for and of what the user typed can differ, as 7 and 007 do.
const titleOf = (world, id, typed) => (id === null ? clipped(typed) : nameOf(world, id));

function andMore(total, shown) {
  return total > shown ? [muted(`and ${whole(total - shown)} more`)] : [];
}

function playerFacts({ visible, cap, range, hysteresis, passive, sees_all: seesAll, has_sight: hasSight, viewpoints }) {
  const facts = [`${whole(visible)} visible, cap ${cap === null ? "∞" : whole(cap)}`];
  if (seesAll) facts.push("sees all");
  else facts.push(`range ${amount(range)}`, `hysteresis ${amount(hysteresis)}`);
  if (hasSight && !seesAll) facts.push("line of sight");
  if (passive) facts.push("passive");
  if (viewpoints.length !== 1) facts.push(count(viewpoints.length, "viewpoint"));
  return facts.join(" · ");
}

function entityFacts({ kind, orphan, position, radius, scene }) {
  if (orphan) return [kind, "nowhere, since it has no live root"].filter(Boolean).join(" · ");
  const facts = kind ? [kind] : [];
  facts.push(`at ${position.join(", ")}`);
  if (radius > 0) facts.push(`radius ${amount(radius)}`);
  if (scene !== null) facts.push(`scene ${scene}`);
  return facts.join(" · ");
}

// A node need not have a name, and after a restart two may have the same one, so its id is given too.
function ownerFacts({ id, name }) {
  if (name === "") return `A ghost, owned by node ${id}`;
  return `A ghost, owned by ${name} (node ${id})`;
}

export class Panels {
  // `select(key, name)` selects a player or an entity, and `visit(key)` takes the map to it.
  constructor({ select, visit }) {
    Object.assign(this, { select, visit });
  }

  show(world, link) {
    this.world = world;
    const focused = document.activeElement;
    byId("picker").hidden = link.player !== null;
    byId("player").hidden = link.player === null;
    byId("entity").hidden = link.entity === null;
    if (link.player === null) this.showPicker();
    else this.showPlayer(link.player);
    if (link.entity !== null) this.showEntity(link.entity, link.player !== null);
    // The keyboard would otherwise lose its place when a panel closes.
    if (focused.closest("section")?.hidden) byId(link.player === null ? "picker" : "player").focus({ preventScroll: true });
  }

  chip(key, id, properties = {}, prefix = "") {
    const name = nameOf(this.world, id);
    const button = element("button", { value: name, ...properties }, prefix + name);
    return onChoice(button, () => this.select(key, name));
  }

  playerChips(ids, passiveIds) {
    const passive = new Set(passiveIds);
    return ids.map((id) => this.chip("player", id, passive.has(id) ? { className: "passive", title: "passive" } : {}));
  }

  // For a selection in another scene: a warning, and a button that goes there.
  elsewhere(key) {
    const warning = element("span", { className: "warning" }, "Not in the scene shown");
    return [warning, element("button", { onclick: () => this.visit(key) }, "Show")];
  }

  showPicker() {
    const { players, passive_players: passive, players_in_viewport: total } = this.world.map;
    const byName = (a, b) => compareNames(nameOf(this.world, a), nameOf(this.world, b));
    const ids = players.map(([id]) => id).sort(byName).slice(0, MOST_TO_PICK);
    fill("players", [ids, passive], () => this.playerChips(ids, passive));
    let note = total === 0 ? "No player is on this part of the map." : "";
    if (total > ids.length) note = `Listing ${ids.length} of the ${whole(total)} players on this part of the map. Zoom in, or find one by id.`;
    setText("players-note", note);
  }

  showPlayer(typed) {
    const { player, player_id: id } = this.world;
    setText("player-title", `Player ${titleOf(this.world, id, typed)}`);
    setText("player-facts", player ? playerFacts(player) : "There is no such player in this tick.");
    byId("player-view").hidden = !player;
    this.showPlayerScenes();
    this.showChanges();
    this.showView();
  }

  showPlayerScenes() {
    const { player } = this.world;
    const isElsewhere = player?.viewpoints.length > 0 && player.viewpoints_here.length === 0;
    fill("player-scenes", [player?.scenes, player?.scene_count, isElsewhere], () => {
      if (!player?.scene_count) return [];
      const scenes = `${player.scene_count === 1 ? "scene" : "scenes"} ${player.scenes.join(", ")}`;
      const parts = [muted(`In ${scenes}`), ...andMore(player.scene_count, player.scenes.length)];
      if (isElsewhere) parts.push(...this.elsewhere("player"));
      return parts;
    });
  }

  showChanges() {
    const { changes } = this.world;
    fill("changes", changes, () => {
      if (changes.length === 0) return [muted("None since it was selected")];
      return changes.map(({ id, tick, tick_name: tickName, entered }) => {
        const properties = { className: entered ? "good" : "bad", title: `tick ${tickName ?? tick}` };
        return this.chip("entity", id, properties, entered ? "+" : "−");
      });
    });
  }

  showView() {
    const { player, entity_id: selected } = this.world;
    const view = player?.view ?? [];
    fill("view", [view, selected], () => view.map((ranked, index) => this.viewRow(ranked, index + 1, ranked.id === selected)));
    const isCut = player?.visible > view.length;
    setText("view-note", isCut ? `Listing the first ${view.length} of ${whole(player.visible)}.` : "");
  }

  viewRow({ id, kind, parent, here, distance, priority }, rank, isSelected) {
    const name = nameOf(this.world, id);
    const notes = kind ? [kind] : [];
    if (parent !== null) notes.push(`on ${nameOf(this.world, parent)}`);
    if (!here) notes.push("in another scene");
    const button = element("button", { value: name, className: "plain", ariaPressed: String(isSelected) }, name);
    const cells = [[String(rank)], [swatch(colourOf(this.world, kind)), button, " ", muted(notes.join(", "))], [amount(distance)], [amount(priority)]];
    const row = element("tr", { className: isSelected ? "selected" : "" }, ...cells.map((cell) => element("td", {}, ...cell)));
    return onChoice(row, () => this.select("entity", name));
  }

  showEntity(typed, hasPlayer) {
    const { entity, entity_id: id } = this.world;
    setText("entity-title", `Entity ${titleOf(this.world, id, typed)}`);
    setText("entity-facts", entity ? entityFacts(entity) : "There is no such entity in this tick.");
    byId("entity-details").hidden = !entity;
    if (!entity) return;

    const { owner } = this.world.ghosts;
    byId("entity-owner").hidden = owner === null;
    if (owner !== null) setText("entity-owner", ownerFacts(owner));

    const advice = hasPlayer ? "There is no such player to ask about." : "Pick a player to learn whether it sees this, and why.";
    const [isVisible, line] = entity.explanation ?? [null, advice];
    setText("explanation", line);
    byId("explanation").className = { true: "good", false: "bad", null: "muted" }[isVisible];

    const isElsewhere = !entity.here && !entity.orphan;
    fill("entity-scene", isElsewhere, () => (isElsewhere ? this.elsewhere("entity") : []));
    this.showFamily(entity);
    const { observers, observer_count: total, passive_observers: passive } = entity;
    fill("observers", [total, observers, passive], () => [
      muted(`Seen by ${count(total, "player")}`),
      ...this.playerChips(observers, passive),
      ...andMore(total, observers.length),
    ]);
  }

  showFamily({ parent, children, child_count: total }) {
    fill("family", [parent, children, total], () => {
      const parts = [];
      if (parent !== null) parts.push(muted("Child of"), this.chip("entity", parent));
      if (total > 0) parts.push(muted("Carries"), ...children.map((child) => this.chip("entity", child)));
      return [...parts, ...andMore(total, children.length)];
    });
  }
}
