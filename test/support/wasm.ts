/** Small WebAssembly modules, written as bytes. Each is given as the text of an expression. */

const sized = (bytes) => [bytes.length, ...bytes];
const list = (items) => [items.length, ...items.flat()];
const name = (text) => sized([...Buffer.from(text)]);

const I32 = 0x7f;

/**
 * A module whose one function, `f`, has the instructions `body`, and by default takes and gives an i32.
 * `sections` holds the entries of any others, by their ids.
 */
export function wasm(body, { type = [0x60, 1, I32, 1, I32], start = false, exports = [], ...sections } = {}) {
  const all = {
    1: [type],
    3: [[0]],
    7: [[...name("f"), 0, 0], ...exports],
    10: [sized([0, ...body, 0x0b])],
    ...sections,
  };
  const encoded = Object.fromEntries(Object.entries(all).map(([id, entries]) => [id, list(entries)]));
  if (start) encoded[8] = [0];
  const bytes = Object.entries(encoded).flatMap(([id, content]) => [Number(id), ...sized(content)]);
  return `new Uint8Array([${[0, 97, 115, 109, 1, 0, 0, 0, ...bytes]}])`;
}

export const instance = (binary, imports = "{}") =>
  `new WebAssembly.Instance(new WebAssembly.Module(${binary}), ${imports}).exports`;

export const ONE_PAGE = { 5: [[0, 1]] };
export const IMPORTED_MEMORY = { 2: [[...name("a"), ...name("m"), 2, 0, 1]] };
export const EXPORTED_MEMORY = { exports: [[...name("m"), 2, 0]] };
export const NO_VALUES = [0x60, 0, 0];

/** `memory.grow` by the function's argument. */
export const GROW = [0x20, 0, 0x40, 0];
export const forever = (...body) => [0x03, 0x40, ...body, 0x0c, 0, 0x0b, 0x00];
export const GROW_FOREVER = forever(0x41, 16, 0x40, 0, 0x1a);
