// Building the page. Names from the world only ever become text nodes.
export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const muted = (text) => element("span", { className: "muted" }, text);

export function swatch(colour) {
  const dot = element("b", { className: "swatch" });
  dot.style.background = colour;
  return dot;
}

// Setting the same text again would drop what the user has highlighted.
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

// Rebuilds a list only if `contents` has changed, and keeps the focus on the button for the same thing.
export function fill(id, contents, build) {
  const parent = byId(id);
  const text = JSON.stringify(contents);
  if (parent.shownContents === text) return;
  parent.shownContents = text;

  const buttons = () => [...parent.querySelectorAll("button")];
  const focused = document.activeElement;
  const place = buttons().indexOf(focused);
  parent.replaceChildren(...build());
  if (place >= 0) {
    const heir = buttons().find((button) => button.value === focused.value) ?? buttons().at(Math.min(place, buttons().length - 1));
    heir?.focus({ preventScroll: true });
  }
}

// A live list may be rebuilt between a press and its release, so a mouse chooses with the press.
// A finger may be scrolling, so it chooses with the click, as a key does.
export function onChoice(target, action) {
  target.onpointerdown = (event) => {
    if (event.pointerType === "mouse" && event.button === 0) action();
  };
  target.onclick = (event) => {
    if (event.pointerType !== "mouse") action();
  };
  return target;
}

// Sizes a canvas to its box, and returns a cleared context that draws in CSS pixels.
export function prepare(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  return context;
}
