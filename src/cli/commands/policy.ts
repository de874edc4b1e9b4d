import type { Command } from "commander";
import type { Decision } from "../../index.ts";
import { printableLine } from "../../util/printable.ts";
import { paint, report, table } from "../output.ts";
import { withRuntime } from "../session.ts";

const COLOURS = { allow: "green", prompt: "yellow", deny: "red" } as const;

export function register(program: Command): void {
  const policy = program.command("policy").description("start a policy, or see what one decides");
  policy
    .command("init")
    .description("print the default grant, as a starting point")
    .action(async () => {
      const { DEFAULT_POLICY_TEXT: text } = await import("../../index.ts");
      report({ ok: true, policy: text }, () => [text.trimEnd()]);
    });
  policy
    .command("explain")
    .description("show the gate's decision, with its rule and reason")
    .argument("<actor>", "such as script")
    .argument("<action>", "such as fs.read or http.get")
    .argument("[resource]", "a path in the workspace, a host or a model")
    .action(explain);
}

function explain(
  actor: string,
  action: string,
  resource: string | undefined,
  _: object,
  command: Command,
): Promise<void> {
  return withRuntime(command, async ({ gate }) => {
    const decision = gate.check({ actor, action, resource });
    const who = gate.actor(actor);
    const what = gate.action(action);
    const posture = what?.reversibility && decision.verdict !== "deny" ? gate.checkPosture(actor, action) : undefined;
    const lines = (): string[] => [
      describe(decision),
      "",
      ...table([
        ["Actor", printableLine(`${actor}: ${who.kind}, ${who.posture}, ${who.authority}`)],
        ["Action", printableLine(`${action}: ${what ? `risk ${what.risk}` : "not declared"}`)],
        ...(posture?.verdict === "deny" ? [["Commit", `needs a person. ${printableLine(posture.reason)}`]] : []),
      ]),
    ];
    report(
      { ok: true, ...decision, actor: { name: actor, ...who }, action: { name: action, ...what }, posture },
      lines,
    );
  });
}

function describe({ verdict, rule, reason }: Decision): string {
  return `${paint([COLOURS[verdict], "bold"], verdict)} ${printableLine(`[${rule}] ${reason}`)}`;
}
