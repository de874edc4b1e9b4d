const ESCAPE_QUOTE_OR_LONG_INTEGER = /\\.|"|(?<![\d.eE+-])-?[1-9]\d{15,}(?![\d.eE])/g;

/** The same JSON, with quotes around each integer that a number would round, such as an id of 64 bits. */
function quoteLargeIntegers(json: string): string {
  if (!/(?<![\d.])\d{16}/.test(json)) return json;
  let isInString = false;
  return json.replace(ESCAPE_QUOTE_OR_LONG_INTEGER, (token) => {
    if (token === '"') isInString = !isInString;
    return isInString || token === '"' || Number.isSafeInteger(Number(token)) ? token : `"${token}"`;
  });
}

/** `JSON.parse` for what others wrote: it takes a byte order mark, and gives an integer that it would round as text. */
export function parseJson(json: string): unknown {
  return JSON.parse(quoteLargeIntegers(json.replace(/^\ufeff/, "")));
}

/** An integer that a number would round. `JSON.stringify` writes its digits, with no quotes. */
export interface LargeInteger {
  readonly rawJSON: string;
}

// TypeScript's library lacks these, and a reviver's third parameter.
const EXACT_JSON = JSON as unknown as {
  parse(json: string, revive: (key: string, value: unknown, context: { source?: string }) => unknown): unknown;
  rawJSON(json: string): LargeInteger;
  isRawJSON(value: unknown): value is LargeInteger;
};

export const isLargeInteger = EXACT_JSON.isRawJSON;

export function hasLargeIntegers(json: string): boolean {
  return quoteLargeIntegers(json) !== json;
}

/** As `parseJson`, for data that may be written out again: such an integer is a `LargeInteger`. */
export function parseExactJson(text: string): unknown {
  const json = text.replace(/^\ufeff/, "");
  if (!hasLargeIntegers(json)) return JSON.parse(json);
  return EXACT_JSON.parse(json, (_key, value, { source = "" }) =>
    /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? EXACT_JSON.rawJSON(source) : value,
  );
}
