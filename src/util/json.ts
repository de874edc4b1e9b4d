const ESCAPE_QUOTE_OR_LONG_INTEGER = /\\.|"|(?<![\d.eE+-])-?[1-9]\d{15,}(?![\d.eE])/g;

/** The same JSON, with quotes around each integer that a number would round, such as an id of 64 bits. */
export function quoteLargeIntegers(json: string): string {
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
