// What the map and the panels show of a world, and what they say that they leave out.
import assert from "node:assert/strict";
import { test } from "node:test";
import { find, goTo, inkAt, openCommand, openWorld, picture, settle, shows } from "./support.js";

const CAMERA = "x=0&y=0&span=200";
const LONGEST_ID = "18446744073709551615";

const isBright = async (page, place) => (await inkAt(page, place)).most > 0.9;
const isInRange = async (page, place) => (await inkAt(page, place)).least > 0.02;

test("a player is drawn only in its own scene, which the panel names", async (context) => {
  const { page } = await openWorld(context, "features", `#scene=2&player=2&${CAMERA}`);
  await shows(page, "#legend", "bat 1");
  assert.ok((await isBright(page, [-50, 30])) && (await isInRange(page, [-30, 5])));

  await page.selectOption("#scene", "1");
  await shows(page, "#player-scenes", /In scene 2.*Not in the scene shown/);
  await shows(page, "#view", "bat, in another scene");
  await goTo(page, `#scene=1&player=2&${CAMERA}`);
  await settle(page);
  assert.ok(!(await isBright(page, [-50, 30])) && !(await isInRange(page, [-30, 5])));

  await page.click("#player-scenes button");
  await shows(page, "#legend", "bat 1");
  assert.equal(await page.inputValue("#scene"), "2");
});

test("each viewpoint is drawn in its own scene", async (context) => {
  const { page } = await openWorld(context, "features", `#scene=2&player=5&${CAMERA}`);
  const ranges = async () => [await isInRange(page, [-30, 20]), await isInRange(page, [80, -15])];
  await shows(page, "#player-scenes", "In scenes 1, 2");
  assert.deepEqual(await ranges(), [true, false]);
  await goTo(page, `#scene=1&player=5&${CAMERA}`);
  await shows(page, "#legend", "hero 1");
  assert.deepEqual(await ranges(), [false, true]);
});

test("zones, viewpoints, radii, children and passive players show", async (context) => {
  const { page } = await openWorld(context, "features", `#scene=1&player=1&entity=5&${CAMERA}`);
  await shows(page, "#explanation", "entity 5 is visible to player 1: revealed at any range");
  await shows(page, "#player-facts", "2 viewpoints");
  assert.ok((await isInRange(page, [10, -20])) && (await isInRange(page, [-80, -55])));
  assert.ok(!(await isInRange(page, [-35, -20])));
  for (const note of ["Square: a child", "Disc: an entity's radius", "Dashed ring: a passive player", "Not drawn: 1 custom zone"]) {
    await shows(page, "#legend", note);
  }

  // Both boxes are filled to their corners, and so is the ship's radius to its edge.
  for (const [inside, outside] of [[[-78, 53], [-83, 53]], [[93, -48], [93, -53]], [[12, 57], [17, 62]]]) {
    assert.ok((await isInRange(page, inside)) && !(await isInRange(page, outside)), `at ${inside}`);
  }
  // The square of the rider stands out beyond the dot of the horse.
  assert.ok((await inkAt(page, [22.1, 2.1], 2)).most > 0.5);

  await shows(page, "#view", "3 rider, on 2");
  await page.click("#view tr:has-text('ship')");
  await shows(page, "#entity-facts", "radius 20");
  await page.click("#view tr:has-text('horse')");
  await shows(page, "#observers .passive", "4");
  await page.click("#family button:text-is('3')");
  await shows(page, "#explanation", "its parent, entity 2, is visible");
  await shows(page, "#family", "Child of2");
});

test("a box with no depth, an orphan and an infinite range all draw", async (context) => {
  const { page } = await openWorld(context, "features", `#scene=1&plane=xz&entity=7&${CAMERA}`);
  await shows(page, "#entity-facts", "nowhere, since it has no live root");
  assert.ok((await isInRange(page, [-70, 80])) && !(await isInRange(page, [-30, 80])));

  await goTo(page, "#player=3");
  await shows(page, "#player-facts", "6 visible, cap 256 · range ∞");
  await settle(page);
  assert.ok((await isBright(page, [-70, -40])) && (await isBright(page, [0, 45])));
});

test("long lists say what they leave out, and colours are stable and distinct", async (context) => {
  const { page } = await openWorld(context, "crowd", "#x=12&y=12&span=60");
  await shows(page, "#legend", "Showing 3,000 of 3,101 players");
  await shows(page, "#legend", "and 8 rarer kinds");
  await shows(page, "#players-note", "Listing 120 of the 3,101 players");
  await find(page, "player", LONGEST_ID);
  await shows(page, "#view-note", "Listing the first 500 of 700");

  const colours = () => page.locator("#view tr").evaluateAll((rows) => {
    return Object.fromEntries(rows.map((row) => [row.querySelector(".muted").textContent, row.querySelector(".swatch").style.background]));
  });
  const before = await colours();
  const channels = Object.values(before).map((colour) => colour.match(/\d+/g));
  const gaps = channels.flatMap((a, index) => channels.slice(0, index).map((b) => Math.hypot(...a.map((value, n) => value - b[n]))));
  assert.ok(channels.length === 20 && Math.min(...gaps) > 45, `the nearest two are ${Math.min(...gaps)} apart`);
  // A page that meets the kinds in another order has the same colours.
  await goTo(page, "#x=19&y=0&span=0.5");
  await page.reload();
  await shows(page, "#legend", "kind 19 1");
  await find(page, "player", LONGEST_ID);
  await shows(page, "#view-note", "Listing");
  assert.deepEqual(await colours(), before);
});

test("long ids and a long view can be read at 1,024 wide, and used by keyboard", async (context) => {
  const { page } = await openWorld(context, "crowd", `#player=${LONGEST_ID}`);
  const isOnScreen = (selector) => page.locator(selector).evaluate((node) => {
    const { left, top, right, bottom } = node.getBoundingClientRect();
    return [[left + 2, top + 2], [right - 2, bottom - 2]].every((corner) => node.contains(document.elementFromPoint(...corner)));
  });
  await page.click("#view tr:nth-child(400)");
  await shows(page, "#explanation", "rank 400");
  assert.ok(await isOnScreen("#explanation"));
  const overflows = (nodes) => nodes.some((node) => node.scrollWidth > node.clientWidth);
  assert.ok(!(await page.locator("html, section, td").evaluateAll(overflows)));

  await page.focus("#view tr:nth-child(400) button");
  for (const rank of [401, 402]) {
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await shows(page, "#explanation", `rank ${rank}`);
    assert.ok((await isOnScreen("#explanation")) && (await isOnScreen("#view .selected")));
  }
  await page.press("#entity-close", "Enter");
  await page.locator("#player:focus").waitFor();
  const before = await picture(page);
  await page.press("#map", "ArrowLeft");
  assert.ok((await picture(page)) !== before);
});

test("a large demo shows density, then entities, scenes and charts", async (context) => {
  const { page } = await openCommand(context, "demo --bots 20 --entities 100000");
  await shows(page, "#legend", "Zoom in");
  await find(page, "player", "10");
  await shows(page, "#legend", "red pilot");
  assert.equal(await page.inputValue("#scene"), "2");
  await shows(page, "figcaption", /[1-9]\d* considered/);
});
