import type { Command } from "commander";
import { printableLine } from "../../util/printable.ts";
import { EXIT, report, table } from "../output.ts";
import { withRuntime } from "../session.ts";

export function register(program: Command): void {
  program
    .command("doctor")
    .description("try the sandbox, and say which layers of confinement are on")
    .action((_options, command: Command) =>
      withRuntime(command, async ({ doctor, root, state }) => {
        const { ok, layers } = await doctor();
        const lines = (): string[] => [
          ...table([
            ["Node", process.version],
            ["Workspace", printableLine(root)],
            ["State", printableLine(state)],
          ]),
          "",
          ...table(layers.map(({ name, on, detail }) => [on ? "on" : "OFF", name, printableLine(detail)])),
          "",
          ok ? "The sandbox works." : "The sandbox does not work, so nothing can run.",
        ];
        report({ ok, node: process.version, root, state, layers }, lines, ok ? EXIT.done : EXIT.failed);
      }),
    );
}
