import { StepFailure } from "../failure.ts";
import { asText } from "../values.ts";
import { arg, define, inSandbox } from "./define.ts";
import { workspacePath } from "./resources.ts";
import type { Need, Operation } from "./types.ts";

const NOT_TEXT = "The command printed bytes that are not UTF-8. Redirect them to a file, or pipe them through iconv.";

const on = (action: string, name = "path"): Need => ({ action, on: { arg: name, kind: "path" } });

function onePath(name: "read" | "exists" | "stat" | "mkdir" | "delete", action: string): Operation {
  return define({
    name: `fs.${name}`,
    class: action === "fs.write" ? "RISK" : "GATE",
    args: { path: arg.name },
    needs: [on(action)],
    run(args, context) {
      const path = workspacePath(args.path);
      if (name === "delete" && path === ".") throw new StepFailure("E103", "The workspace itself cannot be deleted.");
      return inSandbox(context, name, { path });
    },
  });
}

function writing(name: "write" | "append"): Operation {
  return define({
    name: `fs.${name}`,
    class: "RISK",
    args: { path: arg.name, content: arg.any },
    piped: ["content"],
    needs: [on("fs.write")],
    run: ({ path, content }, context) =>
      inSandbox(context, "write", { path: workspacePath(path), content: asText(content), append: name === "append" }),
  });
}

function transfer(name: "copy" | "move", sourceAction: string): Operation {
  return define({
    name: `fs.${name}`,
    class: "RISK",
    args: { src: arg.name, dest: arg.name },
    needs: [on(sourceAction, "src"), on("fs.write", "dest")],
    run: ({ src, dest }, context) => inSandbox(context, name, { src: workspacePath(src), dest: workspacePath(dest) }),
  });
}

export const READ_FILE = onePath("read", "fs.read");

export const FILE_OPERATIONS: Operation[] = [
  READ_FILE,
  onePath("exists", "fs.list"),
  onePath("stat", "fs.list"),
  onePath("mkdir", "fs.write"),
  onePath("delete", "fs.write"),
  writing("write"),
  writing("append"),
  transfer("copy", "fs.read"),
  transfer("move", "fs.write"),
  define({
    name: "fs.list",
    class: "GATE",
    args: { path: arg.name.default("."), recursive: arg.flag.optional() },
    needs: [on("fs.list")],
    run: ({ path, recursive }, context) => inSandbox(context, "list", { path: workspacePath(path), recursive }),
  }),
  define({
    name: "fs.diff",
    class: "GATE",
    args: { path_a: arg.name, path_b: arg.name },
    needs: [on("fs.read", "path_a"), on("fs.read", "path_b")],
    run: ({ path_a, path_b }, context) =>
      inSandbox(context, "diff", { path_a: workspacePath(path_a), path_b: workspacePath(path_b) }),
  }),
  define({
    name: "sys.shell",
    class: "RISK",
    args: { command: arg.name.optional(), cmd: arg.name.optional() },
    needs: [{ action: "sys.shell", otherwise: "fs.write" }],
    touchesAnyPath: true,
    async run({ cmd, command = cmd }, context) {
      if (command === undefined) throw new StepFailure("E107", "The argument 'command' of sys.shell is missing.");
      if (cmd !== undefined && cmd !== command) throw new StepFailure("E107", "Give 'command' or 'cmd', not both.");
      const { stdout, stdoutIsLossy, stderr } = await context.sandbox("bash", { command });
      context.print("stderr", stderr);
      // Its changes are on the workbench by now, so the step must be neither retried nor caught.
      if (stdoutIsLossy) throw new StepFailure("E107", NOT_TEXT, true);
      return stdout;
    },
  }),
];
