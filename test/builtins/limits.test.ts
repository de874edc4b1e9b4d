import zlib from "node:zlib";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { setUp } from "../support/runtime.ts";

const ZEROS = Buffer.alloc(48 * 2 ** 20);
const limits = { memoryMb: 64 };

test("a zip bomb ends the run with QUOTA_EXCEEDED, which the guest cannot catch", async () => {
  const { runtime } = await setUp();
  const bombs = {
    gunzip: zlib.gzipSync(ZEROS, { level: 1 }),
    brotliDecompress: zlib.brotliCompressSync(ZEROS, { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 1 } }),
    zstdDecompress: zlib.zstdCompressSync(ZEROS),
  };
  for (const [verb, bomb] of Object.entries(bombs)) {
    const code = `export default (data) => { try { require("zlib").${verb}Sync(Buffer.from(data, "base64")); } catch {} }`;
    const { error } = await runtime.run({ code, input: bomb.toString("base64"), limits });
    expect(error, verb).toMatchObject({ code: "QUOTA_EXCEEDED", message: expect.stringContaining("output of zlib") });
  }
});

test("a zlib stream inflates more than the run's memory, and no faster than its reader", async () => {
  const { runtime } = await setUp();
  const code = `export default async (data) => {
    const stream = require("zlib").createGunzip().end(Buffer.from(data, "base64"));
    let [total, mostHeld] = [0, 0];
    for await (const chunk of stream) {
      for (let turn = 0; turn < 10; turn++) await new Promise(setImmediate);
      total += chunk.length;
      mostHeld = Math.max(mostHeld, chunk.length + stream.readableLength);
    }
    return { total, mostHeld };
  }`;
  const input = zlib.gzipSync(ZEROS, { level: 1 }).toString("base64");
  const { value } = await runtime.run({ code, input, limits: { memoryMb: 32 } });
  expect(value.total).toBe(ZEROS.length);
  expect(value.mostHeld).toBeLessThanOrEqual(2 ** 20);
});

test("state left open in the worker counts against the run's memory, and finished state does not", async () => {
  const { runtime } = await setUp();
  const run = (statement) =>
    runtime.run({ code: `const zlib = require("zlib"); for (let i = 0; i < 400; i++) ${statement};`, limits });
  expect((await run("zlib.createGzip()")).error?.code).toBe("QUOTA_EXCEEDED");
  expect((await run("zlib.createGzip().destroy()")).error).toBeNull();
  expect((await run('zlib.gzipSync("a")')).error).toBeNull();
});

test("work that the worker could not interrupt is refused before it starts", async () => {
  const { runtime } = await setUp();
  for (const code of [
    'require("crypto").pbkdf2Sync("p", "s", 1e9, 32, "sha256")',
    'require("crypto").pbkdf2Sync("p", "s", 1e6, 60000, "sha256")',
    'require("crypto").scryptSync("p", "s", 32, { N: 2 ** 14, p: 2 ** 10, maxmem: 2 ** 40 })',
    'require("crypto").generateKeyPairSync("rsa", { modulusLength: 16384 })',
    'require("crypto").generatePrimeSync(2048, { safe: true })',
    'require("crypto").createDiffieHellman(2048)',
    'require("crypto").checkPrimeSync(2n ** 44497n - 1n)',
    'require("crypto").argon2Sync("argon2id", { memory: 2 ** 16, passes: 1000 })',
    'require("crypto").createHash("shake128", { outputLength: 2 ** 30 })',
    'require("zlib").zstdCompressSync("a", { params: { 100: 22 } })',
    'require("zlib").brotliCompressSync("a", { params: { 2: 30 } })',
    'new URL("http://" + "é".repeat(1e6))',
    'require("util").parseArgs({ args: ["-" + "a".repeat(1e5)], strict: false })',
  ]) {
    expect((await runtime.run({ code })).error?.message, code).toContain("is more than the sandbox allows");
  }
});

test("no zlib option crashes the sandbox", async () => {
  const { runtime } = await setUp();
  const odd = fc.oneof(fc.integer({ min: -2, max: 16 }), fc.constantFrom(1.5, 2 ** 31, "1", null, true));
  const names = ["level", "windowBits", "memLevel", "strategy", "finishFlush", "pledgedSrcSize", "dictionary"];
  const params = fc.dictionary(fc.constantFrom("0", "1", "2", "6", "100", "101", "400"), odd, { maxKeys: 1 });
  const options = fc.record({ ...Object.fromEntries(names.map((name) => [name, odd])), params }, { requiredKeys: [] });
  const verb = fc.constantFrom(...Object.keys(zlib).filter((name) => name.endsWith("Sync")));
  const few = fc.tuple(
    verb,
    options.map((all) => Object.fromEntries(Object.entries(all).slice(-2))),
  );
  const code = `export default (calls) => calls.filter(([verb, options]) => {
    try { return require("zlib")[verb]("data", options); } catch { return false; }
  }).length`;
  const { error, value } = await runtime.run({ code, input: await fc.sample(few, { seed: 1, numRuns: 600 }) });
  expect(error).toBeNull();
  expect(value).toBeGreaterThan(10);
});

test("bytes from the worker bring nothing else of its memory", async () => {
  const { runtime } = await setUp();
  const code = `const crypto = require("crypto");
    export default [Buffer.from("é"), crypto.hash("md5", "", "buffer"), crypto.pbkdf2Sync("", "", 1, 3, "md5"),
      require("zlib").gzipSync("")].map((bytes) => bytes.buffer.byteLength - bytes.length)`;
  expect((await runtime.run({ code })).value).toEqual([0, 0, 0, 0]);
});

test("keys that the worker holds count towards the run's memory, and finished ciphers do not", async () => {
  const { runtime } = await setUp();
  const ciphers = `const key = Buffer.alloc(16), iv = Buffer.alloc(12), padding = { cipher: "x".repeat(2 ** 20) };
    for (let i = 0; i < 50; i++) require("crypto").createCipheriv("aes-128-gcm", key, iv, padding).final();`;
  expect((await runtime.run({ code: ciphers, limits: { memoryMb: 32 } })).error).toBeNull();
  const code = 'const bytes = Buffer.alloc(2 ** 20); for (;;) require("crypto").createSecretKey(bytes);';
  expect((await runtime.run({ code, limits: { memoryMb: 32 } })).error?.code).toBe("QUOTA_EXCEEDED");
});

test("work that a key hides in itself ends with the run's time", async () => {
  const { runtime } = await setUp();
  const code = `const { generateKeyPairSync, createPrivateKey } = require("crypto");
    const as = { type: "pkcs8", format: "der", cipher: "aes-128-cbc", passphrase: "p" };
    const hex = generateKeyPairSync("ed25519").privateKey.export(as).toString("hex");
    // The count of rounds is made two bytes longer, and the salt before it two shorter.
    const slow = hex.replace(/04(08|10)((?:..)+?)....02020800/, (_, size, salt) => "04" + (size === "08" ? "06" : "0e") + salt + "02047fffffff");
    createPrivateKey({ ...as, key: Buffer.from(slow, "hex") });`;
  expect((await runtime.run({ code, limits: { timeoutMs: 300 } })).error?.code).toBe("TIMEOUT");
  expect((await runtime.run({ code: "return 1" })).value).toBe(1);
});

test("a zlib stream can change its level at any moment without harm to the sandbox", async () => {
  const { runtime } = await setUp();
  const code = `const zlib = require("zlib"), data = Buffer.alloc(300_000, "abc"), z = zlib.createGzip();
    for (const level of [0, 9, -1, 1]) z.params(level, level & 3), z.write(data);
    z.end().on("error", () => {});
    const whole = zlib.gunzipSync(Buffer.concat(await z.toArray()));
    const brotli = zlib.createBrotliCompress();
    const refused = new Promise((resolve) => process.once("uncaughtException", resolve) && brotli.once("error", resolve));
    brotli.params(1, 0);
    return [whole.equals(Buffer.concat([data, data, data, data])), (await refused).name];`;
  expect(await runtime.run({ code })).toMatchObject({ error: null, value: [true, "TypeError"] });
});
