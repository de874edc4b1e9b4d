import { Console } from "node:console";
import { stripTypeScriptTypes } from "node:module";
import { Writable } from "node:stream";
import vm from "node:vm";
import { node } from "../product.ts";
import { type Open, printedAnswer, printingModule, textOnDisk } from "./contestant.ts";

/** No sandbox and no fresh globals: each script is compiled into this warm process, and writes to the disk. */
export const plainNode: Open = async ({ root }) => {
  process.chdir(root);
  let stdout = "";
  const write = (text: string, _: unknown, done: () => void): void => {
    stdout += text;
    done();
  };
  const console = new Console(new Writable({ decodeStrings: false, write }));
  return {
    async run({ imports = {}, body, typescript }) {
      stdout = "";
      const source = `async (${["console", ...Object.keys(imports)]}) => {${body}}`;
      const script = vm.runInThisContext(typescript ? stripTypeScriptTypes(source) : source);
      const value = await script(console, ...Object.values(imports).map((name) => process.getBuiltinModule(name)));
      return { value, stdout };
    },
    written: async (files) => textOnDisk(root, files),
  };
};

export const newProcess: Open = async ({ root }) => ({
  run: async (script) => printedAnswer(node(["--input-type=module"], root, printingModule(script))),
  written: async (files) => textOnDisk(root, files),
});
