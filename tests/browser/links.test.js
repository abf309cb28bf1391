// The link, the browser's history, and a server that stops answering.
import assert from "node:assert/strict";
import { test } from "node:test";
import { find, goTo, hides, openWorld, picture, pixelOf, settle, shows } from "./support.js";

test("a link gives the same picture, afresh and in a used tab", async (context) => {
  const { page } = await openWorld(context, "features");
  await find(page, "player", "2");
  await shows(page, "#view", "bat");
  await page.click("#view tr:has-text('bat')");
  await settle(page);
  const before = await picture(page);
  await page.mouse.move(400, 300);
  await page.mouse.down();
  await page.mouse.move(470, 350, { steps: 3 });
  await page.mouse.up();
  await page.mouse.wheel(0, 150);
  await settle(page);
  const [url, expected] = [page.url(), await picture(page)];
  assert.notEqual(expected, before);

  const fresh = await page.context().newPage();
  await fresh.goto(url);
  await shows(fresh, "#explanation", "entity 21 is visible to player 2");
  assert.ok((await picture(fresh)) === expected);

  await find(page, "player", "3");
  await page.selectOption("#plane", "xz");
  await shows(page, "#player-title", "Player 3");
  await page.goto(url);
  await shows(page, "#explanation", "entity 21 is visible to player 2");
  assert.ok((await picture(page)) === expected);
  assert.deepEqual([page.url(), await page.inputValue("#scene"), await page.inputValue("#plane")], [url, "2", "xy"]);
});

test("Back undoes one selection at a time", async (context) => {
  const { page } = await openWorld(context, "features");
  await settle(page);
  const start = await picture(page);
  await page.click("#players button:text-is('1')");
  await settle(page);
  await page.click("#map", { position: await pixelOf(page, [20, 0]) });
  await shows(page, "#entity-title", "Entity 2");

  await page.goBack();
  await hides(page, "#entity");
  await shows(page, "#player-title", "Player 1");
  await page.goBack();
  await hides(page, "#player");
  assert.ok((await picture(page)) === start);
  await page.goForward();
  await shows(page, "#player-title", "Player 1");
});

test("a bad link gets a plain message over a working map", async (context) => {
  const { page } = await openWorld(context, "features", "#player=abc");
  await shows(page, "#notice", "No player has the id “abc”.");
  await shows(page, "#legend", "hero 1");
  for (const [hash, message] of [
    ["#entity=18446744073709551616", "No entity has the id “18446744073709551616”."],
    [`#player=${"9".repeat(100_000)}`, "The link's player cannot be “999"],
    ["#scene=town", "The link's scene cannot be “town”"],
    ["#plane=up&x=NaN&y=0&span=-1", "The link's span cannot be “-1”"],
    ["#tick=3", "This resolver has no playback controls."],
  ]) {
    await goTo(page, hash);
    await shows(page, "#notice", message);
    await settle(page);
    assert.match(await page.textContent("#legend"), /hero 1/);
  }
  await find(page, "player", "1");
  await hides(page, "#notice");
});

test("a suspended server is noticed, and the page recovers", async (context) => {
  const { page, server } = await openWorld(context, "features");
  await shows(page, "#legend", "hero 1");
  server.kill("SIGSTOP");
  await shows(page, "#notice", /^No answer yet: the server is stalled.* This picture is of tick \d+\.$/);
  const old = await page.textContent("#totals");
  server.kill("SIGCONT");
  await hides(page, "#notice");
  await page.locator("#totals").filter({ hasNotText: old }).waitFor();
});

test("a resolver that stops ticking is noticed, and the page recovers", async (context) => {
  const { page, server } = await openWorld(context, "features");
  await shows(page, "#legend", "hero 1");
  server.stdin.write("stop\n");
  await shows(page, "#notice", "Waiting for the resolver to tick. This picture is of tick");
  server.stdin.write("go\n");
  await hides(page, "#notice");
});
