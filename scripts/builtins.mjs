/**
 * For the host's bundle. To `import` a built-in module is to read every export, and so to load all that Node would
 * have left until its first use, such as Web Crypto and `fs.promises`.
 */
export const requireBuiltins = {
  name: "require-builtins",
  setup(build) {
    build.onResolve({ filter: /^node:/ }, ({ path, kind }) =>
      kind === "import-statement" ? { path, namespace: "builtin" } : undefined,
    );
    build.onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule("${path}");`,
    }));
  },
};
