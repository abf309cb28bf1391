// The part of the URL after the #, which holds all that decides the picture.
import { clipped } from "./format.js";

const LONGEST_VALUE = 2000;
const isNumber = (text) => Math.abs(Number(text)) <= 1e12;

// For each key, which values it can have. An empty scene stands for the entities that are in none.
const CHECKS = {
  token: () => true,
  scene: (text) => /^\d*$/.test(text) && BigInt(text) < 2n ** 64n,
  plane: (text) => ["xy", "xz", "yz"].includes(text),
  player: () => true,
  entity: () => true,
  tick: () => true,
  x: isNumber,
  y: isNumber,
  span: (text) => isNumber(text) && Number(text) > 0,
  follow: (text) => text === "1",
};

// Returns each key's value, or null if it has none that can be used, and a message for each bad one.
export function readLink() {
  const params = new URLSearchParams(location.hash.slice(1));
  const link = {};
  const problems = [];
  for (const [key, isValid] of Object.entries(CHECKS)) {
    const text = params.get(key)?.trim() ?? null;
    link[key] = null;
    if (text === null || (text === "" && key !== "scene")) continue;
    if (text.length <= LONGEST_VALUE && isValid(text)) link[key] = text;
    else problems.push(`The link's ${key} cannot be “${clipped(text)}”, so it is left out.`);
  }
  return { link, problems };
}

// `isStep` makes a new entry in the browser's history, which Back then undoes.
export function writeLink(link, isStep = false) {
  const fields = Object.keys(CHECKS).map((key) => [key, link[key]]);
  const hash = `#${new URLSearchParams(fields.filter(([, value]) => value !== null))}`;
  if (hash === location.hash && isOwnEntry()) return;
  if (isStep) history.pushState({ isOwn: true }, "", hash);
  else history.replaceState({ isOwn: true }, "", hash);
}

// True after Back or Forward, and false for a link that has just been pasted.
export const isOwnEntry = () => history.state?.isOwn === true;
