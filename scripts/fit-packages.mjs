// Fits browser builds of Node's modules to the guest, which has more of Node than a browser has.
import fs from "node:fs";
import path from "node:path";

const guest = (file) => JSON.stringify(path.resolve("src/guest", file));

const CHUNK_TYPES = ["['string', 'Buffer', 'Uint8Array']", "['string', 'Buffer', 'TypedArray', 'DataView']"];

/** By file in node_modules: each text to replace, and what takes its place, where `$&` is the text itself. */
const EDITS = {
  "node-inspect-extracted/dist/inspect.js": [
    ["80(t){const", `80(t){t.exports=require(${guest("lib/inspect/primordials.ts")}).primordials;return;const`],
    ["Proxy:Me}=n(38)", `Proxy:Me}={...n(38),...require(${guest("lib/inspect/internals.ts")})}`],
    ["isBigIntObject:yn}=n(124)", 'isBigIntObject:yn}=require("node:util/types")'],
  ],
  "events/events.js": [
    [
      "function EventEmitter() {\n  EventEmitter.init.call(this);",
      "function EventEmitter(options) {\n  EventEmitter.init.call(this, options);",
    ],
    ["'added. Use ", "'added to [' + target.constructor.name + ']. MaxListeners is ' + m + '. Use "],
    ["if (console && console.warn) console.warn(warning);", 'require("node:process").emitWarning(warning);'],
    [
      "function checkListener(listener) {",
      `$& require(${guest("node/shared/checks.ts")}).checkFunction(listener, "listener");`,
    ],
  ],
  "readable-stream/lib/internal/streams/readable.js": [
    CHUNK_TYPES,
    ["const ret = dest.write(chunk)", "let ret; try { ret = dest.write(chunk) } catch (error) { dest.destroy(error) }"],
  ],
  "readable-stream/lib/ours/errors.js": [
    ["super(getMessage(code, message, args))", "$&; this.code = code"],
    ["NodeError.prototype.code = code", 'Object.defineProperty(NodeError.prototype, "constructor", { value: Base })'],
  ],
  "readable-stream/lib/internal/streams/writable.js": [CHUNK_TYPES],
  "path-unified/src/isWindows.js": [["isWindows = () => {", "$& return false;"]],
  "path-unified/src/path.js": [
    ["typeof window === 'object'", "false"],
    ["{ validateObject, validateString }", "{ checkObject as validateObject, checkString as validateString }"],
    ["'./validators.js'", guest("node/shared/checks.ts")],
  ],
};

/** What readable-stream asks for in a browser, and the guest's own unit for each. */
const UNITS = { "process/": "node/process", "string_decoder/": "node/string_decoder", "abort-controller": "lib/abort" };

export const fitPackages = {
  name: "fit-packages",
  setup(build) {
    build.onResolve({ filter: new RegExp(`^(${Object.keys(UNITS).join("|")})$`) }, ({ path: specifier }) => ({
      path: UNITS[specifier],
      external: true,
    }));
    build.onResolve({ filter: /^path-unified\/src\// }, ({ path: file }) => ({
      path: fs.realpathSync(`node_modules/${file}`),
    }));
    for (const [file, edits] of Object.entries(EDITS)) {
      build.onLoad({ filter: new RegExp(`node_modules/${file}$`) }, ({ path: found }) => {
        let contents = fs.readFileSync(found, "utf8");
        for (const [text, replacement] of edits) {
          if (!contents.includes(text)) return { errors: [{ text: `${file} no longer holds: ${text}` }] };
          contents = contents.replace(text, replacement);
        }
        return { contents };
      });
    }
  },
};
