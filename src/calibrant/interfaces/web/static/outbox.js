// What has yet to reach the server. It is kept on the device, and sent in order until it has.

import { send } from "./requests.js";

const RETRY_MS = 3000;
// The server has read these and will never take them. Anything else may pass.
const FOR_GOOD = [400, 404, 409, 413];

export class Outbox extends EventTarget {
  #key;
  #unstored = [];
  #isSending = false;
  #retry;
  /** The Refusal that holds things up, if any. */
  obstacle = null;

  /** Raises `change`, and `refused` with a Refusal as its detail. */
  constructor(name) {
    super();
    this.#key = `calibrant-outbox:${name}`;
    addEventListener("online", () => this.flush());
    addEventListener("beforeunload", (event) => this.#unstored.length && event.preventDefault());
  }

  get entries() {
    return [...this.#stored(), ...this.#unstored];
  }

  add(address, body) {
    this.#keep([...this.entries, { id: `${Date.now()}-${Math.random()}`, address, body }]);
    this.flush();
  }

  async flush() {
    this.dispatchEvent(new Event("change"));
    if (this.#isSending) return;
    this.#isSending = true;
    clearTimeout(this.#retry);
    for (let entry; (entry = this.entries[0]); ) {
      this.obstacle = await this.#deliver(entry);
      if (this.obstacle) break;
      this.#keep(this.entries.filter(({ id }) => id !== entry.id));
    }
    this.#isSending = false;
    if (this.obstacle) this.#retry = setTimeout(() => this.flush(), RETRY_MS);
    this.dispatchEvent(new Event("change"));
  }

  async #deliver({ address, body }) {
    try {
      await send(address, body, { signal: AbortSignal.timeout(30_000) });
    } catch (refusal) {
      if (!FOR_GOOD.includes(refusal.status)) return refusal;
      this.dispatchEvent(new CustomEvent("refused", { detail: refusal }));
    }
    return null;
  }

  // Read afresh each time, since another tab may share it. A browser may refuse storage.
  #stored() {
    try {
      const stored = JSON.parse(localStorage.getItem(this.#key)) ?? [];
      return this.#unstored.length ? [] : stored;
    } catch {
      return [];
    }
  }

  #keep(entries) {
    try {
      localStorage.setItem(this.#key, JSON.stringify(entries));
      this.#unstored = [];
    } catch {
      this.#unstored = entries;
    }
  }
}
