// Drives the inspector's page in headless Chromium. PURVIEW names the binary, and CHROMIUM the
// browser if it is not `chromium` on PATH.
import assert from "node:assert/strict";
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const executablePath = process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim();
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

async function open(context, command, input = "") {
  const server = spawn(process.env.PURVIEW, command.split(" "), { stdio: ["pipe", "ignore", "pipe"] });
  server.stdin.end(input);
  const [announcement] = await once(createInterface(server.stderr), "line");
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  const [url, problems] = [new URL(announcement.split(" ")[1]), []];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => request.url().startsWith(url.origin) || problems.push(request.url()));
  context.after(async () => {
    await page.close();
    server.kill("SIGINT");
    assert.deepEqual([await once(server, "exit"), problems], [[0, null], []]);
  });
  await page.goto(url.href);
  return page;
}

const shows = (page, selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor();

test("select a player, click a hidden entity, read the reason", async (context) => {
  const trace = "tick,id,x,y,kind\n1,1,0,0,player\n1,2,20,0,<img src=x onerror=alert(1)>\n1,3,60,0,rock\n1,4,-60,0,rock\n";
  const page = await open(context, "replay - --inspect --view-distance 50 --player-kind player --token sixteen-or-more-letters", trace);
  await shows(page, "#legend", "rock 2");
  const { x, y, width, height } = await page.locator("#map").boundingBox();
  await page.mouse.click(x + width / 2, y + height / 2);
  await shows(page, "#player-facts", "2 visible");
  await shows(page, "#view tr", "<img src=x onerror=alert(1)>");
  assert.equal(await page.locator("img").count(), 0);

  // The camera now shows three ranges from top to bottom.
  await page.mouse.click(x + width / 2 + (60 * height) / 150, y + height / 2);
  const reason = "entity 3 is hidden from player 1: out of range (distance 60, range 50)";
  await shows(page, "#explanation", reason);
  assert.match(page.url(), /player=1&entity=3/);
  await page.reload();
  await shows(page, "#explanation", reason);

  await page.selectOption("#search-kind", "entity");
  await page.fill("#search-id", "2");
  await page.keyboard.press("Enter");
  await shows(page, "#explanation", "entity 2 is visible to player 1: in range");
  await shows(page, "#observers", "Seen by 1 player");
});

test("a replay pauses, steps and speeds up", async (context) => {
  const rows = Array.from({ length: 900 }, (_, tick) => `${tick},1,${tick},0\n`);
  const page = await open(context, "replay - --inspect", `tick,id,x,y\n${rows.join("")}`);
  await page.click("#pause");
  await shows(page, "#pause", "Play");
  // An answer that was on its way as the pause landed may be one tick old.
  const { tick } = await (await page.request.get(new URL("api/world", page.url()).href)).json();
  await page.click("#step");
  await shows(page, "#totals", `tick ${tick + 1} ·`);
  await page.selectOption("#speed", "16");
  await page.click("#pause");
  await shows(page, "#totals", "tick 900 ·");
});

test("a large demo shows density, then entities, scenes and charts", async (context) => {
  const page = await open(context, "demo --bots 20 --entities 100000");
  await shows(page, "#legend", "Zoom in");
  await page.fill("#search-id", "10");
  await page.keyboard.press("Enter");
  await shows(page, "#legend", "red pilot");
  assert.equal(await page.inputValue("#scene"), "2");
  await shows(page, "figcaption", /[1-9]\d* considered/);
});
