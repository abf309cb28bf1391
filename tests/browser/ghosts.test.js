// What the page shows of a cluster.
import assert from "node:assert/strict";
import { test } from "node:test";
import { goTo, hides, inkAt, openWorld, settle, shows } from "./support.js";

const CAMERA = "x=0&y=0&span=100";
const OWNED = [-15, 5];
const GHOST = [15, 5];

async function assertOnlyTheGhostIsHollow(page) {
  await settle(page);
  assert.ok((await inkAt(page, OWNED, 2)).least > 0.9, "the node's own entity is filled");
  assert.ok((await inkAt(page, GHOST, 2)).most < 0.3, "the ghost is empty");
  assert.ok((await inkAt(page, GHOST, 10)).most > 0.7, "the ghost has an outline");
}

test("a ghost is hollow, and its panel names its owner as text", async (context) => {
  const { page } = await openWorld(context, "ghosts", `#entity=1&${CAMERA}`);
  await shows(page, "#legend", "Hollow dot: a ghost, which another node owns");
  await shows(page, "#entity-facts", "wolf");
  await hides(page, "#entity-owner");
  await assertOnlyTheGhostIsHollow(page);

  await goTo(page, `#player=1&entity=2&${CAMERA}`);
  await shows(page, "#entity-owner", "A ghost, owned by <b>east</b> & co (node 2)");
  assert.equal(await page.locator("#entity-owner *").count(), 0);
  // What the selected player sees is drawn a second time.
  await assertOnlyTheGhostIsHollow(page);
});
