// What this browser remembers through a reload.

const PREFIX = "woodseg:";
const storage = (() => {
  try {
    return localStorage;
  } catch {
    return {}; // forbidden in this frame, so it lasts as long as the page
  }
})();

export const recall = (name) => JSON.parse(storage[PREFIX + name] ?? "null");
export const forget = (name) => delete storage[PREFIX + name];

export function remember(name, value) {
  try {
    storage[PREFIX + name] = JSON.stringify(value);
  } catch {
    // The storage is full. The page still holds the value.
  }
}

export const recallAll = (start) =>
  Object.keys(storage)
    .filter((name) => name.startsWith(PREFIX + start))
    .map((name) => JSON.parse(storage[name]));

export const token = (bytes = 8) =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");

/** The secret that makes a site this browser's own. */
export function browserKey() {
  // Storage is by port and a cookie is not, so a local app finds its work on whichever port is free.
  const local = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  const key =
    recall("key") ?? ((local && document.cookie.match(/woodseg=(\w+)/)?.[1]) || token(24));
  remember("key", key);
  if (local) document.cookie = `woodseg=${key}; max-age=34560000; samesite=strict`;
  return key;
}
