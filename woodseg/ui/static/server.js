// Requests to woodseg/ui/server/routes.py.

import { h } from "./dom.js";
import { browserKey } from "./memory.js";

/** The server understood, and said no. Any other failure may pass, and is worth another try. */
export class Refusal extends Error {}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Server {
  constructor(root) {
    this.root = root;
    this.key = browserKey();
  }

  async ask(path, { method = "GET", json, body = JSON.stringify(json), seconds } = {}) {
    const signal = seconds && AbortSignal.timeout(1000 * seconds);
    const headers = { "X-Woodseg-Key": this.key };
    const response = await fetch(this.root + path, { method, body, headers, signal }).catch(() => {
      throw new Error("no connection to the server");
    });
    if (response.ok) return response;
    const { error } = await response.json().catch(() => ({}));
    const final = error ? response.status < 500 : [413, 422, 500].includes(response.status);
    throw new (final ? Refusal : Error)(error ?? `the server failed (${response.status})`);
  }

  async json(path, options) {
    return (await this.ask(path, options)).json();
  }

  /** Try until the server answers, telling `onTrouble` of each failure. */
  async insist(path, options, onTrouble) {
    for (;;) {
      try {
        return await this.json(path, options);
      } catch (error) {
        if (error instanceof Refusal) throw error;
        onTrouble?.(error);
        await pause(1000);
      }
    }
  }

  async file(path) {
    const response = await this.ask(path);
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    return new File([await response.blob()], name);
  }
}

export function offer(file) {
  const href = URL.createObjectURL(file);
  h("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const unpack = (base64, Kind) =>
  new Kind(Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)).buffer);
