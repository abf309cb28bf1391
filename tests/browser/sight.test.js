// What the map shows of occluders, cones and spotters.
import assert from "node:assert/strict";
import { test } from "node:test";
import { goTo, inkAt, openWorld, pixelOf, settle, shows } from "./support.js";

const CAMERA = "x=0&y=0&span=200";

const isInked = async (page, place, least = 0.2) => (await inkAt(page, place, 5)).most > least;

async function isRed(page, place) {
  const { x, y } = await pixelOf(page, place);
  const read = (canvas, at) => [...canvas.getContext("2d").getImageData(...at, 1, 1).data];
  const [red, , blue] = await page.locator("#map").evaluate(read, [Math.floor(x), Math.floor(y)]);
  return red > blue + 50;
}

test("every kind of occluder is drawn, in its own scene and plane", async (context) => {
  const { page } = await openWorld(context, "walls", `#scene=1&${CAMERA}`);
  await shows(page, "#legend", "Green haze: cover");
  await shows(page, "#legend", "Violet: what a spotter watches");
  const drawn = { wall: [25, 15], opaqueTile: [-65, -65], smoke: [65, -65], uprightFace: [-35, 65], spotter: [65, 85] };
  for (const [name, place] of Object.entries(drawn)) assert.ok(await isInked(page, place), name);
  const bare = { clearTile: [-55, -65], otherScene: [5, -75], floor: [-15, 75] };
  for (const [name, place] of Object.entries(bare)) assert.ok(!(await isInked(page, place)), name);

  await goTo(page, `#scene=1&plane=xz&${CAMERA}`);
  await shows(page, "#legend", "Not drawn: walls and tiles that lie in another plane");
});

test("a player's cone shows, and so does the occluder that hides an entity from it", async (context) => {
  const { page } = await openWorld(context, "walls", `#scene=1&player=1&entity=2&${CAMERA}`);
  await shows(page, "#explanation", "entity 2 is hidden from player 1: occluder 1 is in the way");
  await shows(page, "#legend", "Red: occluder 1, in the way");
  await shows(page, "#legend", "cut at eye level");
  await shows(page, "#player-facts", "line of sight");
  await settle(page);
  assert.ok((await isRed(page, [25, 15])) && !(await isRed(page, [-35, 65])) && (await isInked(page, [-35, 65])));
  assert.ok((await isInked(page, [15, 7], 0.15)) && !(await isInked(page, [-15, 7], 0.15)));
});
