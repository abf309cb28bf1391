// The map: a camera, and the drawing of one answer.
const PALETTE = ["#6cb6ff", "#ff8f7d", "#5fd6a0", "#ffd479", "#c9a0ff", "#9aa7bd", "#ff9ed2", "#62dfe6", "#c2dd6a", "#e0a370"];
const NAMED = { blue: 0, red: 1, green: 2, yellow: 3 };
const colours = new Map();

// A kind keeps its colour, and one that names a colour gets it.
export function colourOf(kind) {
  if (!colours.has(kind)) {
    const word = kind.toLowerCase().split(/\W+/).find((part) => Object.hasOwn(NAMED, part));
    const unnamed = [...colours.values()].filter((index) => index >= 2).length;
    colours.set(kind, word ? NAMED[word] : 2 + (unnamed % (PALETTE.length - 2)));
  }
  return PALETTE[colours.get(kind)];
}

// Sizes a canvas to its box, and returns a cleared context that draws in CSS pixels.
export function prepare(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  return context;
}

export class WorldMap {
  centre = [0, 0];
  // Pixels per unit.
  scale = 1;
  isPlaced = false;
  follows = false;

  constructor(canvas, onPick) {
    this.canvas = canvas;
    let dragged = null;
    canvas.onpointerdown = (event) => {
      dragged = 0;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = ({ movementX, movementY }) => {
      if (dragged === null || (dragged += Math.hypot(movementX, movementY)) < 4) return;
      this.follows = false;
      this.centre = [this.centre[0] - movementX / this.scale, this.centre[1] + movementY / this.scale];
      this.draw();
    };
    canvas.onpointerup = ({ offsetX, offsetY }) => {
      const near = (list) => this.nearest(list, [offsetX, offsetY]);
      if (dragged < 4 && this.world) onPick({ player: near(this.world.map.players), entity: near(this.world.map.entities) });
      dragged = null;
    };
    canvas.addEventListener("wheel", (event) => this.zoom(event), { passive: false });
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  zoom(event) {
    event.preventDefault();
    const before = this.toWorld(event.offsetX, event.offsetY);
    this.scale = Math.min(1e5, Math.max(1e-7, this.scale * Math.exp(-event.deltaY / 400)));
    const after = this.toWorld(event.offsetX, event.offsetY);
    if (!this.follows) this.centre = this.centre.map((value, axis) => value + before[axis] - after[axis]);
    this.draw();
  }

  toScreen([x, y]) {
    const { clientWidth, clientHeight } = this.canvas;
    return [clientWidth / 2 + (x - this.centre[0]) * this.scale, clientHeight / 2 - (y - this.centre[1]) * this.scale];
  }

  toWorld(x, y) {
    const { clientWidth, clientHeight } = this.canvas;
    return [this.centre[0] + (x - clientWidth / 2) / this.scale, this.centre[1] - (y - clientHeight / 2) / this.scale];
  }

  viewport() {
    const [[left, top], [right, bottom]] = [this.toWorld(0, 0), this.toWorld(this.canvas.clientWidth, this.canvas.clientHeight)];
    return { left, bottom, right, top };
  }

  nearest(list, [x, y]) {
    let best = [10, undefined];
    for (const [id, at] of list) {
      const [dotX, dotY] = this.toScreen(at);
      if (Math.hypot(dotX - x, dotY - y) < best[0]) best = [Math.hypot(dotX - x, dotY - y), id];
    }
    return best[1];
  }

  fit([low, high]) {
    const [width, height] = [0, 1].map((axis) => Math.max(high[axis] - low[axis], 1));
    this.scale = 0.9 * Math.min(this.canvas.clientWidth / width, this.canvas.clientHeight / height);
    this.centreOn([(low[0] + high[0]) / 2, (low[1] + high[1]) / 2], null, false);
  }

  centreOn(at, radius, follows) {
    Object.assign(this, { centre: at ?? this.centre, follows, isPlaced: true });
    if (radius) this.scale = Math.min(this.canvas.clientWidth, this.canvas.clientHeight) / (3 * radius);
  }

  // `viewport` is the one that `world` answers, which the camera may since have left.
  show(world, viewport) {
    Object.assign(this, { world, answered: viewport });
    if (this.follows) this.centre = world.player?.viewpoints[0] ?? this.centre;
    this.draw();
  }

  draw() {
    this.context = prepare(this.canvas);
    if (!this.world) return;
    const { map, player, entity } = this.world;
    this.labels = [];
    this.drawGrid();
    if (map.density) this.drawDensity(...map.density);
    map.zones.forEach((zone) => this.drawZone(zone));
    if (player?.range != null) player.viewpoints.forEach((at) => this.drawRange(at, player));

    const size = map.entities.length > 1200 ? 2 : 3.2;
    for (const [, at, kind] of map.entities) this.circle(at, size, { fill: colourOf(map.kinds[kind]) + (player ? "55" : "") });
    for (const { at, kind } of player?.view ?? []) this.circle(at, size + 0.8, { fill: colourOf(kind) });
    for (const [, at] of map.players) this.circle(at, map.density ? 2.5 : size + 3.5, { stroke: player ? "#ffffff44" : "#ffffffbb" });
    for (const at of player?.viewpoints ?? []) this.circle(at, 8, { stroke: "#fff", width: 2 });
    if (entity) this.circle(entity.at, 10, { stroke: entity.explanation?.[0] === false ? "#ff8f7d" : "#5fd6a0", width: 2 });

    // Last, and outlined, so that they can be read over a crowd.
    this.context.setLineDash([]);
    for (const { text, x, y, colour, align } of this.labels) {
      Object.assign(this.context, { fillStyle: colour, strokeStyle: "#0c1017", lineWidth: 5, lineJoin: "round", textAlign: align });
      this.context.strokeText(text, x, y);
      this.context.fillText(text, x, y);
    }
  }

  circle(at, radius, style) {
    this.paint(style, () => this.context.arc(...this.toScreen(at), radius, 0, 2 * Math.PI));
  }

  paint({ fill, stroke, width = 1, dash = [] }, trace) {
    const context = Object.assign(this.context, { fillStyle: fill, strokeStyle: stroke, lineWidth: width });
    context.setLineDash(dash);
    context.beginPath();
    trace();
    if (fill) context.fill();
    if (stroke) context.stroke();
  }

  label(text, x, y, colour, align = "left") {
    this.labels.push({ text, x, y, colour, align });
  }

  drawGrid() {
    const { left, bottom, right, top } = this.viewport();
    const { clientWidth, clientHeight } = this.canvas;
    const power = 10 ** Math.floor(Math.log10(90 / this.scale));
    const step = power * [1, 2, 5, 10].find((multiple) => multiple * power * this.scale >= 89);
    const lines = (low, high) => Array.from({ length: (high - low) / step + 1 }, (_, n) => (Math.ceil(low / step) + n) * step);
    const text = (value) => String(Number(value.toPrecision(10)));
    for (const x of lines(left, right)) {
      const [at] = this.toScreen([x, 0]);
      this.paint({ fill: "#171d29" }, () => this.context.rect(Math.round(at), 0, 1, clientHeight));
      this.label(text(x), at + 4, clientHeight - 5, "#66728a");
    }
    for (const y of lines(bottom, top)) {
      const [, at] = this.toScreen([0, y]);
      this.paint({ fill: "#171d29" }, () => this.context.rect(0, Math.round(at), clientWidth, 1));
      this.label(text(y), clientWidth - 5, at - 4, "#66728a", "right");
    }
  }

  drawDensity([columns, rows], counts) {
    const image = new ImageData(columns, rows);
    const most = Math.max(...counts);
    counts.forEach((count, cell) => {
      const [heat, row] = [Math.sqrt(count / most), rows - 1 - Math.floor(cell / columns)];
      image.data.set([60 + 150 * heat ** 2, 130 + 100 * heat, 255, 235 * heat], 4 * (row * columns + (cell % columns)));
    });
    const sheet = new OffscreenCanvas(columns, rows);
    sheet.getContext("2d").putImageData(image, 0, 0);
    const { left, bottom, right, top } = this.answered;
    this.context.drawImage(sheet, ...this.toScreen([left, top]), (right - left) * this.scale, (top - bottom) * this.scale);
  }

  drawZone({ id, centre, half, round, revealing }) {
    const [[x, y], [width, height]] = [this.toScreen(centre), half.map((size) => Math.min(size * this.scale, 1e6))];
    const style = { fill: "#ffd4790c", stroke: "#ffd47988", dash: revealing && width < 1e4 ? [2, 4] : [] };
    if (round) this.circle(centre, width, style);
    else this.paint(style, () => this.context.rect(x - width, y - height, 2 * width, 2 * height));
    if (width > 12) this.label(revealing ? `${id} (revealing)` : id, x, Math.max(y - height - 6, 14), "#ffd479", "center");
  }

  drawRange(at, { range, hysteresis }) {
    const [x, y] = this.toScreen(at);
    this.circle(at, (range + hysteresis / 2) * this.scale, { stroke: hysteresis ? "#6cb6ff22" : null, width: hysteresis * this.scale });
    this.circle(at, range * this.scale, { fill: "#6cb6ff0d", stroke: "#6cb6ffcc" });
    const text = hysteresis ? `range ${range} + hysteresis ${hysteresis}` : `range ${range}`;
    if (range * this.scale > 40) this.label(text, x, y + (range + hysteresis) * this.scale + 14, "#6cb6ff", "center");
  }
}
