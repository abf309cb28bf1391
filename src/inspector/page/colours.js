// The server numbers the kinds, and these are the numbers' colours. The first four are for kinds that
// have blue, red, green or yellow in their names.
const PALETTE = [
  "#4d9dff", "#ff6b5e", "#4fd37f", "#ffe14d",
  "#c792ff", "#4fe3e8", "#ffa63d", "#e8e4d8", "#ff7fcf", "#b5e04a", "#b07c58", "#1fa392", "#7a6cf5", "#ffc2b0", "#d6338f", "#b3d4ff",
];
const GREY = "#7d8799";
const DIMMEST = 90;

const channelsOf = (colour) => [1, 3, 5].map((start) => parseInt(colour.slice(start, start + 2), 16));

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);

// Every colour of three hex digits that shows on the dark map, each with how near it is to one in use.
const spares = Array.from({ length: 16 ** 3 }, (_, number) => {
  const colour = `#${number.toString(16).padStart(3, "0").replaceAll(/./g, "$&$&")}`;
  return { colour, channels: channelsOf(colour), nearest: Infinity };
}).filter(({ channels: [red, green, blue] }) => {
  // Vivid greens all look alike, however far apart their channels are.
  const isVividGreen = green > 200 && green > red + 40 && blue < 200;
  return 0.3 * red + 0.6 * green + 0.1 * blue >= DIMMEST && !isVividGreen;
});

function use(colour) {
  const channels = channelsOf(colour);
  for (const spare of spares) spare.nearest = Math.min(spare.nearest, distance(spare.channels, channels));
}

[...PALETTE, GREY].forEach(use);

export function colourOf(world, kind) {
  const number = world.colours[kind];
  if (number === null) return GREY;
  // Each further colour is the one least like any before it.
  while (PALETTE.length <= number) {
    const { colour } = spares.reduce((best, spare) => (spare.nearest > best.nearest ? spare : best));
    PALETTE.push(colour);
    use(colour);
  }
  return PALETTE[number];
}
