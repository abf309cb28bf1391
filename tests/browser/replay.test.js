// A trace in the inspector: its own ids and ticks, and playback.
import assert from "node:assert/strict";
import { test } from "node:test";
import { find, goTo, linkOf, openCommand, pixelOf, settle, shows } from "./support.js";

const replay = (context, flags, rows) => openCommand(context, `replay - --inspect ${flags}`.trim(), rows.join("\n"));
const viewOf = (page) => page.locator("#view button").allTextContents();
const clickAt = async (page, place) => page.click("#map", { position: await pixelOf(page, place) });

test("select a player, click a hidden entity, read the reason", async (context) => {
  const rows = ["tick,id,x,y,kind", "1,1,0,0,player", "1,2,20,0,<img src=x onerror=alert(1)>", "1,3,60,0,rock", "1,4,-60,0,rock"];
  const { page } = await replay(context, "--view-distance 50 --player-kind player --token sixteen-or-more-letters", rows);
  await shows(page, "#legend", "rock 2");
  await clickAt(page, [0, 0]);
  await shows(page, "#player-facts", "2 visible");
  await shows(page, "#view tr", "<img src=x onerror=alert(1)>");
  assert.equal(await page.locator("img").count(), 0);

  await settle(page);
  await clickAt(page, [60, 0]);
  const reason = "entity 3 is hidden from player 1: out of range (distance 60, range 50)";
  await shows(page, "#explanation", reason);
  assert.match(page.url(), /player=1&entity=3/);
  await page.reload();
  await shows(page, "#explanation", reason);

  await find(page, "entity", "2");
  await shows(page, "#explanation", "entity 2 is visible to player 1: in range");
  await shows(page, "#observers", "Seen by 1 player");
});

test("the file's own ids and ticks are everywhere", async (context) => {
  const ids = ["1", "2", "3", "9007199254740993", "boss"];
  const rows = ids.flatMap((id, x) => [`250,${id},${10 * x},0`, `275.5,${id},${id === "boss" ? 500 : 10 * x},0`]);
  const { page } = await replay(context, "", ["time,id,x,y", ...rows]);
  await shows(page, "#totals", "tick 250 ·");
  assert.deepEqual(await page.locator("#players button").allTextContents(), ids);

  await find(page, "player", "2");
  await shows(page, "#player-title", "Player 2");
  assert.deepEqual(await viewOf(page), ["2", "1", "3", "9007199254740993", "boss"]);
  await find(page, "entity", "boss");
  await shows(page, "#explanation", "entity boss is visible to player 2: in range (distance 30,");
  assert.deepEqual(await page.locator("#observers button").allTextContents(), ids);
  assert.deepEqual([linkOf(page).player, linkOf(page).entity, linkOf(page).tick], ["2", "boss", "250"]);

  await page.click("#step");
  await shows(page, "#totals", "tick 275.5 ·");
  assert.equal(await page.locator("#changes button", { hasText: "−boss" }).getAttribute("title"), "tick 275.5");

  // The library knows the file's 1 as 0, and the page must not.
  await find(page, "entity", "0");
  await shows(page, "#notice", "No entity has the id “0”.");
  await find(page, "entity", "9007199254740993");
  await shows(page, "#entity-facts", "at 30, 0, 0");
});

test("a replay starts paused, and has a timeline, steps and an end", async (context) => {
  const { page } = await replay(context, "", ["tick,id,x,y", ...[10, 20, 30, 40, 50].map((tick) => `${tick},1,${tick},0`)]);
  await settle(page);
  assert.deepEqual(await page.locator("#pause, #position").allTextContents(), ["Play", "1 of 5"]);

  await page.dblclick("#pause");
  await settle(page);
  assert.equal(await page.textContent("#pause"), "Play");
  await page.fill("#timeline", "0");
  await shows(page, "#position", "1 of 5");
  const timeline = await page.locator("#timeline").boundingBox();

  for (const [button, tick] of [["#step", 20], ["#step", 30], ["#step-back", 20]]) {
    await page.click(button);
    await shows(page, "#totals", `tick ${tick} ·`);
  }
  await page.fill("#timeline", "3");
  await shows(page, "#totals", "tick 40 ·");
  await find(page, "tick", "10.0");
  await shows(page, "#position", "1 of 5");
  await find(page, "tick", "15");
  await shows(page, "#notice", "The recording has no such tick.");
  await goTo(page, "#tick=30");
  await shows(page, "#totals", "tick 30 ·");

  await page.selectOption("#speed", "4");
  await page.click("#pause");
  await shows(page, "#position", "5 of 5 · the end");
  await shows(page, "#pause", "Play again");
  assert.deepEqual(await page.locator("#timeline").boundingBox(), timeline);
});

test("a seek gives the view that playing gives, hysteresis and all", async (context) => {
  // The cart comes into range only in the second tick, and hysteresis keeps it from then on.
  const rows = Array.from({ length: 90 }, (_, tick) => [`${tick},ann,0,0`, `${tick},cart,${tick === 1 ? 9 : 11},0`]);
  const { page } = await replay(context, "--view-distance 10 --hysteresis 2", ["tick,id,x,y", ...rows.flat()]);
  await find(page, "player", "ann");
  for (const [tick, view] of [[89, ["ann", "cart"]], [0, ["ann"]], [70, ["ann", "cart"]], [60, ["ann", "cart"]]]) {
    await page.fill("#timeline", String(tick));
    await shows(page, "#totals", `tick ${tick} ·`);
    assert.deepEqual(await viewOf(page), view);
  }
});

test("numbers keep their digits at any scale, and the charts count what the cap cut", async (context) => {
  const places = [0, 0.00012, 0.00034, 0.00056];
  const rows = [1, 2].flatMap((tick) => places.map((x, id) => `${tick},${id},${x},${tick * 1e-5}`));
  const { page } = await replay(context, "--view-distance 0.001 --cap 3", ["tick,id,x,y", ...rows]);
  await settle(page);
  assert.ok(linkOf(page).span < 0.001);
  await goTo(page, "#player=0&entity=2");
  await shows(page, "#entity-facts", "at 0.00034, 0.00001, 0");
  await shows(page, "#player-facts", "range 0.001");
  assert.deepEqual(await page.locator("#view td:nth-child(3)").allTextContents(), ["0", "1.2e-4", "3.4e-4"]);

  await shows(page, "figcaption", /^4 cut by caps4 views full$/);
});
