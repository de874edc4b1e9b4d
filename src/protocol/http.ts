/** What the host functions behind `fetch` take and give. Each is named for its action, such as `http.get`. */

export const QUERY_METHODS = ["GET", "HEAD"] as const;
export const EFFECT_METHODS = ["POST", "PUT", "PATCH", "DELETE"] as const;

/** The statuses whose responses have no body. */
export const WITHOUT_BODY: readonly number[] = [101, 204, 205, 304];

/** Any other header may be a credential, such as X-Api-Key. */
export const PLAIN_HEADER = /^(?:accept(?:-encoding|-language)?|content-(?:type|encoding|language)|range|user-agent)$/i;
export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
export const HEADER_VALUE = /^[\t -~\x80-\xff]*$/;
/** With these, a server would act on another method, host or path than the gate was asked about. */
export const DISGUISES =
  /^(?:host|x[-_](?:http[-_]method(?:[-_]override)?|method[-_]override|(?:original|rewrite)[-_]url))$/i;
/** These speak to the connection or to the host's proxy. */
export const HOP_BY_HOP = /^(?:transfer-encoding|upgrade|expect|keep-alive|trailer|proxy-.*)$/i;

export interface HttpRequest {
  url: string;
  headers?: Record<string, string>;
  body?: string;
  /** In place of `body`: data that is sent as JSON. */
  json?: unknown;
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
  /** For an effect whose answer is JSON: the body, parsed. */
  json?: unknown;
}

export function httpAction(method: string): string {
  return `http.${method.toLowerCase()}`;
}
