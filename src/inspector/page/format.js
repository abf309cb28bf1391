// Numbers and names, as the page writes them.
const LONGEST_QUOTE = 60;

export const whole = (number) => number.toLocaleString("en");

export const count = (number, one, many = `${one}s`) => `${whole(number)} ${number === 1 ? one : many}`;

// Four digits at any scale, or more if it takes more to reach the units. JSON sends infinity as null.
export function amount(number) {
  if (number === null) return "∞";
  const size = Math.abs(number);
  if (size >= 1000 && size < 1e10) return whole(Math.round(number));
  if (size >= 1e10 || (size > 0 && size < 1e-3)) return Number(number.toPrecision(4)).toExponential();
  return String(Number(number.toPrecision(4)));
}

// What the user typed, cut to a length that a message can hold.
export const clipped = (text) => (text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text);

// Orders digits by their value, however many there are.
export const compareNames = new Intl.Collator("en", { numeric: true }).compare;

export const nameOf = (world, id) => world.names[id] ?? id;
