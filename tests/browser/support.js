// Drives the inspector's page in headless Chromium. BUILD names the folder with `purview` and its
// `examples`, and CHROMIUM the browser if it is not `chromium` on PATH. If SCREENSHOTS names a folder,
// each test leaves its last picture there.
import assert from "node:assert/strict";
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { chromium } from "playwright-core";

const build = process.env.BUILD ?? "target/debug";
const executablePath = process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim();
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

// Any error in a page, or request to another site, fails the test.
async function connect(context, server, stop, hash) {
  const exited = once(server, "exit");
  const [announcement] = await once(createInterface(server.stderr), "line");
  const url = new URL(announcement.split(" ")[1]);
  const tabs = await browser.newContext({ viewport: { width: 1024, height: 720 } });
  const problems = [];
  tabs.on("weberror", (failure) => problems.push(failure.error().stack));
  tabs.on("request", (request) => request.url().startsWith(url.origin) || problems.push(request.url()));
  const page = await tabs.newPage();
  context.after(async () => {
    const folder = process.env.SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${context.name.replaceAll(/\W+/g, "-")}.png`) });
    await tabs.close();
    server.kill("SIGCONT");
    stop();
    assert.deepEqual([await exited, problems], [[0, null], []]);
  });
  await page.goto(url.href + hash);
  return { page, server };
}

// Runs `purview` with these arguments and this input.
export function openCommand(context, command, input = "") {
  const server = spawn(join(build, "purview"), command.split(" "), { stdio: ["pipe", "ignore", "pipe"] });
  server.stdin.end(input);
  return connect(context, server, () => server.kill("SIGINT"), "");
}

// Runs one of the worlds of `world.rs`.
export function openWorld(context, name, hash = "") {
  const server = spawn(join(build, "examples/browser_world"), [name], { stdio: ["pipe", "ignore", "pipe"] });
  return connect(context, server, () => server.stdin.end(), hash);
}

export const shows = (page, selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor();

export const hides = (page, selector) => page.locator(selector).waitFor({ state: "hidden" });

export const linkOf = (page) => Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1)));

export const goTo = (page, hash) => page.goto(new URL(hash, page.url()).href);

export async function find(page, kind, id) {
  await page.selectOption("#search-kind", kind);
  await page.fill("#search-id", id);
  await page.keyboard.press("Enter");
}

// Waits until the page has drawn an answer to what it now asks, and has saved its camera.
export async function settle(page) {
  for (let answers = 0; answers < 4; answers += 1) await page.waitForResponse(/api\/world/);
}

export const picture = (page) => page.locator("#map").evaluate((canvas) => canvas.toDataURL());

// Where a place in the world is on the map, in pixels, going by the camera in the link.
export async function pixelOf(page, [x, y]) {
  const { width, height } = await page.locator("#map").boundingBox();
  const camera = linkOf(page);
  const scale = Math.min(width, height) / camera.span;
  return { x: width / 2 + (x - camera.x) * scale, y: height / 2 - (y - camera.y) * scale };
}

// How opaque the map is around a place: the least and the most in a box of so many pixels, from 0 to 1.
export async function inkAt(page, place, width = 3, height = width) {
  const { x, y } = await pixelOf(page, place);
  const box = [Math.round(x - width / 2), Math.round(y - height / 2), width, height];
  const read = (canvas, box) => [...canvas.getContext("2d").getImageData(...box).data];
  const bytes = await page.locator("#map").evaluate(read, box);
  const alphas = [];
  for (let start = 0; start < bytes.length; start += 4) {
    const isGrid = bytes[start + 3] === 255 && Math.max(...bytes.slice(start, start + 3)) < 80;
    if (!isGrid) alphas.push(bytes[start + 3] / 255);
  }
  return { least: Math.min(...alphas), most: Math.max(...alphas) };
}
