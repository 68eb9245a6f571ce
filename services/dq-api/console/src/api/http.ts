// Requests to the server that the page came from.

const TOKEN = "token";

/** The status is 0 when no answer came. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const storedToken = (): string | null => sessionStorage.getItem(TOKEN);

export function storeToken(token: string): void {
  sessionStorage.setItem(TOKEN, token);
}

export function forgetToken(): void {
  sessionStorage.removeItem(TOKEN);
}

/** With a body it is a POST. `route` is such as `dq/batches`. */
export async function send(route: string, body?: object): Promise<Response> {
  const headers = new Headers({ "content-type": "application/json" });
  const token = storedToken();
  if (token) {
    // A header cannot hold Hangul, and a token that has some is simply wrong.
    headers.set("authorization", `Bearer ${token.replace(/[^ -~]/g, "?")}`);
  }
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(`../${route}`, { headers, cache: "no-store", ...options }).catch(lost);
  if (!response.ok) {
    const reply: { detail?: string } = await response.json().catch(() => ({}));
    throw new ApiError(response.status, reply.detail ?? response.statusText);
  }
  return response;
}

export function lost(): never {
  throw new ApiError(0, "");
}

/** A field that has no value is null on some routes and absent on others. Here it is absent. */
export function parse<Reply>(json: string): Reply {
  return JSON.parse(json, (_, value) => value ?? undefined);
}

export async function call<Reply>(route: string, body?: object): Promise<Reply> {
  const response = await send(route, body);
  return parse(await response.text().catch(lost));
}

export function queryString(values: object): string {
  const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== "");
  return new URLSearchParams(given).toString();
}
