// How every script talks to the server.

export class Refusal extends Error {
  /** `status` is 0 when no reply came. */
  constructor(message, status, field) {
    super(message);
    this.status = status;
    this.field = field;
  }
}

/** GETs, or POSTs `body`: a FormData as it is, and anything else as JSON. Throws a Refusal. */
export async function send(address, body, options = {}) {
  const headers = { "X-CSRF-Token": document.body.dataset.csrf ?? "" };
  const request = { headers, method: body === undefined ? "GET" : "POST", body, ...options };
  if (body !== undefined && !(body instanceof FormData) && typeof body !== "string") {
    headers["Content-Type"] = "application/json";
    request.body = JSON.stringify(body);
  }
  let response;
  try {
    response = await fetch(address, request);
  } catch {
    throw new Refusal("The server cannot be reached. Check the connection, and try again.", 0);
  }
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  const message = error?.message ?? `The server answered with status ${response.status}.`;
  throw new Refusal(message, response.status, error?.field);
}
