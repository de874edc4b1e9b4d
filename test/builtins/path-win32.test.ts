import { expectAsNode } from "../support/as-node.ts";
import { testOnNode24 } from "../support/versions.ts";

const PIECES = ["", "a", "/", "\\", "..", ".", ":", "C:", "CON", "com1:", "\\\\.\\", "\\\\?\\", "\\\\host\\share"];
const PLACES = ["C:\\", "c:\\a", "C:\\A\\b", "D:\\a", "\\\\host\\one\\a", "\\\\host\\two", "\\", "\\a"];
const PRELUDE = `process.chdir("/tmp");
  const { win32 } = require("path"), pieces = ${JSON.stringify(PIECES)}, places = ${JSON.stringify(PLACES)};
  const pairs = pieces.flatMap((a) => pieces.map((b) => a + b));
  const show = (work, firsts, seconds) => console.log(firsts.flatMap((a) => seconds.map((b) => [a, b, work(a, b)].join(" "))).join("\\n"))`;

testOnNode24("path.win32 treats drives, shares and devices as Node does", () =>
  expectAsNode(
    [
      "show((a, b) => win32.normalize(a + b), pairs, pieces)",
      "show(win32.join, pairs, pieces)",
      "show(win32.resolve, pairs, pieces)",
      'show((a, b) => win32.toNamespacedPath(a + "/" + b), places, pairs)',
      "show(win32.relative, places, places)",
      'show(win32.relative, ["C:/İ", "C:/İ/x"], ["C:/", "C:/İ/x/y", "C:/İ/z"])',
      'return [win32.win32 === win32, win32.posix === require("path"), require("path/win32") === win32]',
    ],
    PRELUDE,
  ),
);
