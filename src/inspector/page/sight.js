// Draws what line of sight goes by: occluders, cones and spotters.
const WALL = "#aab4c8";
const COVER = "#8fd6c0";
const BLOCKER = "#ff8f7d";
const CONE = "#6cb6ff";
const SPOTTER = "#c792ff";
const COVER_DASH = [4, 3];

// A canvas takes very long to dash a box that is far larger than the screen.
function traceBox(map, corners) {
  const [[left, bottom], [right, top]] = corners.map((corner) =>
    map.camera.toScreen(corner).map((pixel, axis) => Math.min(Math.max(pixel, -4), map.camera.size[axis] + 4)),
  );
  map.context.rect(left, top, right - left, bottom - top);
}

function traceLine(map, [from, to]) {
  map.context.moveTo(...map.camera.toScreen(from));
  map.context.lineTo(...map.camera.toScreen(to));
}

export function drawOccluders(map) {
  const blocker = map.world.entity?.blocker;
  for (const { id, cover, solid, shapes } of map.world.occluders.outlines) {
    const ordinary = cover ? COVER : WALL;
    const colour = id === blocker ? BLOCKER : ordinary;
    let style = { stroke: colour, width: id === blocker ? 3 : 2 };
    if (solid) style = { fill: colour, alpha: cover ? 0.22 : 0.5 };
    map.paint(style, () => shapes.forEach((shape) => (solid ? traceBox : traceLine)(map, shape)));
    if (cover && shapes.length === 1) map.paint({ stroke: colour, dash: COVER_DASH }, () => traceBox(map, shapes[0]));
  }
}

// `range` is null if it has no end.
function drawCone(map, { at, heading, degrees, near }, range, colour) {
  const [x, y] = map.camera.toScreen(at);
  const { scale, size } = map.camera;
  const pastTheScreen = Math.hypot(x, y) + Math.hypot(...size);
  const radius = Math.min((range ?? Infinity) * scale, pastTheScreen);
  // The screen's angles run clockwise.
  const middle = -Math.atan2(heading[1], heading[0]);
  const half = (degrees * Math.PI) / 360;
  // A cone that points out of the page has no wedge on it.
  if (heading.some((part) => part !== 0)) {
    map.paint({ fill: `${colour}24`, stroke: `${colour}88` }, () => {
      map.context.moveTo(x, y);
      map.context.arc(x, y, radius, middle - half, middle + half);
      map.context.closePath();
    });
  }
  map.circle(at, Math.min((near ?? Infinity) * scale, radius), { fill: `${colour}24` });
}

export function drawCones(map) {
  const { player, map: { spotters } } = map.world;
  for (const { at, range, cone } of spotters) {
    if (cone) drawCone(map, cone, range, SPOTTER);
    else if (range !== null) map.circle(at, range * map.camera.scale, { stroke: `${SPOTTER}88` });
  }
  for (const cone of player?.cones ?? []) drawCone(map, cone, player.range, CONE);
}

// Joins a hidden entity to the nearest viewpoint, so that the eye finds what is between them.
export function drawBlockedLine(map) {
  const { player, entity } = map.world;
  if (!entity?.here || entity.blocker === null || !player?.viewpoints_here.length) return;
  const distance = ([x, y]) => Math.hypot(x - entity.at[0], y - entity.at[1]);
  const [nearest] = player.viewpoints_here.toSorted((a, b) => distance(a) - distance(b));
  map.paint({ stroke: BLOCKER, alpha: 0.7 }, () => traceLine(map, [nearest, entity.at]));
}

export function notesOnSight({ occluders, map, entity }) {
  const notes = [];
  if (occluders.outlines.some(({ cover }) => !cover)) notes.push(occluders.are_cut ? "Grey: an occluder, cut at eye level" : "Grey: an occluder");
  if (occluders.outlines.some(({ cover }) => cover)) notes.push("Green haze: cover");
  if (entity && entity.blocker !== null) notes.push(`Red: occluder ${entity.blocker}, in the way`);
  if (map.spotters.length > 0) notes.push("Violet: what a spotter watches");
  if (occluders.are_incomplete) notes.push("Zoom in to see every occluder");
  if (occluders.edge_on > 0) notes.push("Not drawn: walls and tiles that lie in another plane");
  return notes;
}
