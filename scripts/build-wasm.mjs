// Takes the shell's two real programs, and SQLite, out of their packages, into dist/wasm/.
import fs from "node:fs";
import { pathToFileURL } from "node:url";
import { brotliDecompressSync } from "node:zlib";

const JQ = "node_modules/jq-wasm/dist/build/jq.wasm";
const SQLITE = "node_modules/@sqlite.org/sqlite-wasm/dist/sqlite3.wasm";
const RG = "node_modules/ripgrep/lib/_rg.wasm.mjs";

/** It answers as esbuild does, so that the packages' notices are kept. */
export async function buildWasm() {
  const { getCompressedBytes } = await import(pathToFileURL(RG).href);
  fs.mkdirSync("dist/wasm", { recursive: true });
  fs.copyFileSync(JQ, "dist/wasm/jq.wasm");
  fs.copyFileSync(SQLITE, "dist/wasm/sqlite.wasm");
  fs.writeFileSync("dist/wasm/rg.wasm", brotliDecompressSync(getCompressedBytes()));
  return { metafile: { inputs: { [JQ]: {}, [RG]: {}, [SQLITE]: {} } } };
}
