/** What the host functions behind `fetch` take and give. Each is named for its action, such as `http.get`. */

export const QUERY_METHODS = ["GET", "HEAD"] as const;
export const EFFECT_METHODS = ["POST", "PUT", "PATCH", "DELETE"] as const;

/** The statuses whose responses have no body. */
export const WITHOUT_BODY: readonly number[] = [101, 204, 205, 304];

export interface HttpRequest {
  url: string;
  headers?: Record<string, string>;
  body?: string;
  /** Of `body`. The default is text, which a reviewer can read. */
  encoding?: "text" | "base64";
  redirect?: "follow" | "manual" | "error";
}

export interface HttpResponse {
  status: number;
  statusText: string;
  url: string;
  redirected: boolean;
  headers: Record<string, string>;
  /** Each `set-cookie` header by itself: they cannot be told apart once joined. */
  cookies: string[];
  body: string;
  /** Text whenever the bytes are UTF-8. */
  encoding: "text" | "base64";
}

export function httpAction(method: string): string {
  return `http.${method.toLowerCase()}`;
}
