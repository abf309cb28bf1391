// Draws one answer on the map.
import { colourOf } from "./colours.js";
import { prepare } from "./dom.js";
import { amount } from "./format.js";
import { drawBlockedLine, drawCones, drawOccluders } from "./sight.js";

const BACKGROUND = "#0c1017";
const GRID = "#171d29";
const GRID_LABEL = "#66728a";
const RANGE = "#6cb6ff";
const ZONE = "#ffd479";
const DIM = 0.33;
const PASSIVE_DASH = [3, 3];
// In pixels.
const CLICK_REACH = 10;
const GHOST_OUTLINE = 1.3;
const GRID_STEP = 90;
// A canvas takes very long to dash a line that is far longer than the screen.
const LONGEST_DASHED = 1e4;

export class WorldMap {
  constructor(canvas, camera) {
    Object.assign(this, { canvas, camera });
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  // `viewport` is the one that `world` answers, which the camera may since have left.
  show(world, viewport) {
    Object.assign(this, { world, answered: viewport });
    this.draw();
  }

  // The ids of the player and of the entity nearest to a pixel, if any is near. A root stands for its children.
  find(pixel) {
    if (!this.world) return {};
    const { players, entities, children } = this.world.map;
    const isChild = new Set(children);
    const roots = entities.filter((_, index) => !isChild.has(index));
    return { player: this.nearest(players, pixel), entity: this.nearest(roots, pixel) };
  }

  nearest(list, [x, y]) {
    let best = { distance: CLICK_REACH };
    for (const [id, at] of list) {
      const [dotX, dotY] = this.camera.toScreen(at);
      const distance = Math.hypot(dotX - x, dotY - y);
      if (distance < best.distance) best = { distance, id };
    }
    return best.id;
  }

  draw() {
    this.context = prepare(this.canvas);
    if (!this.world) return;
    const { map, player, entity } = this.world;
    this.labels = [];
    this.drawGrid();
    if (map.density) this.drawDensity(...map.density);
    for (const zone of map.zones) this.drawZone(zone);
    if (player && player.range !== null && !player.sees_all) {
      for (const at of player.viewpoints_here) this.drawRange(at, player);
    }
    drawCones(this);
    drawOccluders(this);
    drawBlockedLine(this);

    const dotSize = map.entities.length > 1200 ? 2 : 3.2;
    this.drawPlayers(map.density || map.players.length > 1200 ? 2.5 : dotSize + 3.5);
    this.drawEntities(dotSize);
    for (const at of player?.viewpoints_here ?? []) {
      this.circle(at, 8, { stroke: "#fff", width: 2, dash: player.passive ? PASSIVE_DASH : [] });
    }
    if (entity?.here) {
      const isHidden = entity.explanation?.[0] === false;
      this.circle(entity.at, 11, { stroke: isHidden ? "#ff8f7d" : "#5fd6a0", width: 2 });
    }
    this.drawLabels();
  }

  drawEntities(dotSize) {
    const { map, player } = this.world;
    const seen = (player?.view ?? []).filter((ranked) => ranked.here);
    const seenIds = new Set(seen.map((ranked) => ranked.id));
    const ghosts = new Set(this.world.ghosts.ids);
    const dot = (id, at, size, colour, alpha) => {
      if (ghosts.has(id)) this.circle(at, size, { stroke: colour, width: GHOST_OUTLINE, alpha });
      else this.circle(at, size, { fill: colour, alpha });
    };
    const lookOf = ([id, at, kind]) => {
      const alpha = player && !seenIds.has(id) ? DIM : 1;
      return { at, colour: colourOf(this.world, map.kinds[kind]), alpha };
    };

    for (const [index, radius] of map.radii) {
      const { at, colour, alpha } = lookOf(map.entities[index]);
      this.circle(at, radius * this.camera.scale, { fill: colour, alpha: alpha * 0.12 });
      this.circle(at, radius * this.camera.scale, { stroke: colour, alpha: alpha * 0.7 });
    }
    const children = new Set(map.children);
    map.entities.forEach((entity, index) => {
      const { at, colour, alpha } = lookOf(entity);
      if (children.has(index)) this.square(at, dotSize + 2.5, { stroke: colour, alpha });
      else dot(entity[0], at, dotSize, colour, alpha);
    });
    // These are drawn over density too.
    for (const { id, at, kind, parent } of seen) {
      if (parent === null) dot(id, at, dotSize + 0.8, colourOf(this.world, kind), 1);
    }
  }

  drawPlayers(ringSize) {
    const { map, player } = this.world;
    const passive = new Set(map.passive_players);
    for (const [id, at] of map.players) {
      this.circle(at, ringSize, { stroke: "#fff", alpha: player ? 0.3 : 0.75, dash: passive.has(id) ? PASSIVE_DASH : [] });
    }
  }

  drawGrid() {
    const { left, bottom, right, top } = this.camera.viewport();
    const [width, height] = this.camera.size;
    const least = GRID_STEP / this.camera.scale;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((multiple) => multiple * power >= least) ?? 10);
    const lines = (low, pixels) => Array.from({ length: pixels / GRID_STEP + 1 }, (_, n) => (Math.ceil(low / step) + n) * step);
    const text = (value) => String(Number(value.toPrecision(12)));

    for (const x of lines(left, width).filter((x) => x <= right)) {
      const [at] = this.camera.toScreen([x, 0]);
      this.paint({ fill: GRID }, () => this.context.rect(Math.round(at), 0, 1, height));
      this.label(text(x), at + 4, height - 5, GRID_LABEL);
    }
    for (const y of lines(bottom, height).filter((y) => y <= top)) {
      const [, at] = this.camera.toScreen([0, y]);
      this.paint({ fill: GRID }, () => this.context.rect(0, Math.round(at), width, 1));
      // The bottom edge has the other axis's labels.
      if (at < height - 16) this.label(text(y), width - 5, at - 4, GRID_LABEL, "right");
    }
  }

  drawDensity([columns, rows], counts) {
    const image = new ImageData(columns, rows);
    const most = Math.max(...counts);
    counts.forEach((count, cell) => {
      const heat = Math.sqrt(count / most);
      const row = rows - 1 - Math.floor(cell / columns);
      image.data.set([60 + 150 * heat ** 2, 130 + 100 * heat, 255, 235 * heat], 4 * (row * columns + (cell % columns)));
    });
    const sheet = new OffscreenCanvas(columns, rows);
    sheet.getContext("2d").putImageData(image, 0, 0);
    const { left, bottom, right, top } = this.answered;
    const { scale } = this.camera;
    this.context.drawImage(sheet, ...this.camera.toScreen([left, top]), (right - left) * scale, (top - bottom) * scale);
  }

  drawZone({ id, centre, half, round, revealing }) {
    const [x, y] = this.camera.toScreen(centre);
    const [halfWidth, halfHeight] = half.map((size) => size * this.camera.scale);
    const style = { fill: `${ZONE}0c`, stroke: `${ZONE}88`, dash: revealing ? [2, 4] : [] };
    if (round) {
      this.circle(centre, halfWidth, style);
    } else {
      // A box may have no end, so it is cut to just outside the screen.
      const [width, height] = this.camera.size;
      const [left, right] = [x - halfWidth, x + halfWidth].map((side) => Math.min(Math.max(side, -2), width + 2));
      const [top, bottom] = [y - halfHeight, y + halfHeight].map((side) => Math.min(Math.max(side, -2), height + 2));
      this.paint(style, () => this.context.rect(left, top, right - left, bottom - top));
    }
    if (halfWidth > 12) this.label(revealing ? `${id} (revealing)` : id, x, Math.max(y - halfHeight - 6, 14), ZONE, "center");
  }

  drawRange(at, { range, hysteresis }) {
    const [x, y] = this.camera.toScreen(at);
    const { scale } = this.camera;
    let text = `range ${amount(range)}`;
    if (hysteresis) {
      this.circle(at, (range + hysteresis / 2) * scale, { stroke: `${RANGE}22`, width: hysteresis * scale });
      text += ` + hysteresis ${amount(hysteresis)}`;
    }
    this.circle(at, range * scale, { fill: `${RANGE}0d`, stroke: `${RANGE}cc` });
    if (range * scale > 40) this.label(text, x, y + (range + hysteresis) * scale + 14, RANGE, "center");
  }

  // Labels come last, and outlined, so that they can be read over a crowd.
  drawLabels() {
    this.context.setLineDash([]);
    Object.assign(this.context, { globalAlpha: 1, strokeStyle: BACKGROUND, lineWidth: 5, lineJoin: "round" });
    for (const { text, x, y, colour, align } of this.labels) {
      Object.assign(this.context, { fillStyle: colour, textAlign: align });
      this.context.strokeText(text, x, y);
      this.context.fillText(text, x, y);
    }
  }

  label(text, x, y, colour, align = "left") {
    this.labels.push({ text, x, y, colour, align });
  }

  circle(at, radius, style) {
    const dash = radius < LONGEST_DASHED ? style.dash : [];
    this.paint({ ...style, dash }, () => this.context.arc(...this.camera.toScreen(at), radius, 0, 2 * Math.PI));
  }

  square(at, half, style) {
    const [x, y] = this.camera.toScreen(at);
    this.paint(style, () => this.context.rect(x - half, y - half, 2 * half, 2 * half));
  }

  paint({ fill, stroke, width = 1, dash = [], alpha = 1 }, trace) {
    const { context } = this;
    Object.assign(context, { fillStyle: fill, strokeStyle: stroke, lineWidth: width, globalAlpha: alpha });
    context.setLineDash(dash);
    context.beginPath();
    trace();
    if (fill) context.fill();
    if (stroke) context.stroke();
    context.globalAlpha = 1;
  }
}
