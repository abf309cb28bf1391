// Which part of the world the map shows, and how the pointer and the keys move it.
const SPANS = [1e-9, 1e11];
// A press that moves no farther, in pixels, is a click.
const LONGEST_CLICK = 4;
const KEY_PANS = { ArrowLeft: [-60, 0], ArrowRight: [60, 0], ArrowUp: [0, -60], ArrowDown: [0, 60] };
const KEY_ZOOMS = { "+": 0.8, "=": 0.8, "-": 1.25 };

export class Camera {
  centre = [0, 0];
  // The world's units across the map's shorter side, so that a link suits any window.
  span = 500;
  isPlaced = false;
  // Whether it keeps to the selected player.
  follows = false;

  constructor(canvas) {
    this.canvas = canvas;
  }

  get size() {
    return [this.canvas.clientWidth || 1, this.canvas.clientHeight || 1];
  }

  // Pixels per unit.
  get scale() {
    return Math.min(...this.size) / this.span;
  }

  toScreen([x, y]) {
    const [width, height] = this.size;
    return [width / 2 + (x - this.centre[0]) * this.scale, height / 2 - (y - this.centre[1]) * this.scale];
  }

  toWorld([x, y]) {
    const [width, height] = this.size;
    return [this.centre[0] + (x - width / 2) / this.scale, this.centre[1] - (y - height / 2) / this.scale];
  }

  viewport() {
    const [left, top] = this.toWorld([0, 0]);
    const [right, bottom] = this.toWorld(this.size);
    return { left, bottom, right, top };
  }

  // A span of 0 or null leaves the zoom as it is.
  place(centre, span, follows = false) {
    Object.assign(this, { centre, follows, isPlaced: true });
    if (span) this.span = Math.min(SPANS[1], Math.max(SPANS[0], span));
  }

  fit([low, high]) {
    const shorter = Math.min(...this.size);
    const spans = this.size.map((pixels, axis) => ((high[axis] - low[axis]) * shorter) / pixels);
    this.place([(low[0] + high[0]) / 2, (low[1] + high[1]) / 2], Math.max(...spans) / 0.9);
  }

  pan([right, down]) {
    this.place([this.centre[0] + right / this.scale, this.centre[1] - down / this.scale], null);
  }

  // The world stays still under `pixel`, unless the camera is following a player.
  zoom(factor, pixel) {
    const before = this.toWorld(pixel);
    this.place(this.centre, this.span * factor, this.follows);
    const after = this.toWorld(pixel);
    if (!this.follows) this.centre = this.centre.map((value, axis) => value + before[axis] - after[axis]);
  }

  listen({ onMove, onClick }) {
    const { canvas } = this;
    // Where the pointer last was, while it is pressed.
    let last = null;
    let isDrag = false;
    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      last = [event.offsetX, event.offsetY];
      isDrag = false;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = ({ offsetX, offsetY }) => {
      if (!last) return;
      const back = [last[0] - offsetX, last[1] - offsetY];
      isDrag ||= Math.hypot(...back) > LONGEST_CLICK;
      if (!isDrag) return;
      last = [offsetX, offsetY];
      this.pan(back);
      onMove();
    };
    canvas.onpointerup = () => {
      if (last && !isDrag) onClick(last);
      last = null;
    };
    canvas.onpointercancel = () => (last = null);

    const onWheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(event.deltaY / 400), [event.offsetX, event.offsetY]);
      onMove();
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
    canvas.onkeydown = (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (event.key in KEY_PANS) this.pan(KEY_PANS[event.key]);
      else if (event.key in KEY_ZOOMS) this.zoom(KEY_ZOOMS[event.key], this.size.map((pixels) => pixels / 2));
      else return;
      event.preventDefault();
      onMove();
    };
  }
}
