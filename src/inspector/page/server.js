// Requests to the inspector's server. Each failure is an error with a message for the user.

// Longer than the server waits for a tick, so that its own refusal can arrive.
const PATIENCE_MS = 8000;

async function call(path, token, options = {}) {
  let response;
  let text;
  try {
    const headers = { "Content-Type": "application/json", Authorization: `Bearer ${encodeURIComponent(token ?? "")}` };
    response = await fetch(path, { ...options, headers, signal: AbortSignal.timeout(PATIENCE_MS) });
    text = await response.text();
  } catch {
    throw new Error("The server is not answering.");
  }
  if (!response.ok) throw new Error(`${text.charAt(0).toUpperCase()}${text.slice(1)}.`);
  return text;
}

export async function fetchWorld({ token, scene, plane, player, entity }, viewport) {
  const fields = Object.entries({ scene, plane, player_name: player, entity_name: entity, ...viewport });
  const query = new URLSearchParams(fields.filter(([, value]) => value !== null && value !== ""));
  return JSON.parse(await call(`api/world?${query}`, token));
}

export function sendCommand({ token }, command) {
  return call("api/playback", token, { method: "POST", body: JSON.stringify(command) });
}
