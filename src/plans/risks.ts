import { canBeTakenBack } from "../gate/governance.ts";
import { fold, linkLeavesWorkspace } from "../gate/paths.ts";
import type { Gate } from "../gate/types.ts";
import { printableLine } from "../util/printable.ts";
import { counted, named } from "../util/words.ts";
import { type FileOperation, isEditedMove, type Operation, pathsOf } from "../workbench/operations.ts";

export interface PlanRisk {
  severity: "high" | "medium" | "low";
  kind: string;
  /** One line, safe to print. */
  message: string;
  /** The numbers of all the operations that carry it. */
  operations: number[];
}

/** Matched against a folded path, at any depth. */
const RUNS_OUTSIDE = new RegExp(
  `(?:^|/)(?:${[
    /\.(?:github\/(?:workflows|actions)|gitea\/workflows|forgejo\/workflows|circleci|buildkite|ci)\//,
    /\.(?:husky|githooks|git|devcontainer|cargo|yarn|idea|claude|cursor)\/|node_modules\//,
    /(?:\.gitlab-ci|\.travis|\.drone|azure-pipelines|bitbucket-pipelines|\.pre-commit-config|\.?lefthook)\.ya?ml$/,
    /(?:(?:docker-)?compose[^/]*|taskfile|pnpm-lock|pnpm-workspace|\.yarnrc)\.ya?ml$/,
    /(?:package|package-lock|composer|deno|\.mcp|\.vscode\/(?:tasks|settings|launch|mcp))\.json$/,
    /(?:(?:gnu)?make|just|rake|gem|vagrant|jenkins|container|proc)file$|dockerfile[^/]*$/,
    /(?:setup|conftest|noxfile|sitecustomize)\.py$|(?:pyproject|cargo|\.?mise)\.toml$|requirements[^/]*\.txt$/,
    /(?:build\.rs|binding\.gyp|pom\.xml|cmakelists\.txt|tox\.ini|yarn\.lock|gradlew|[^/]*\.gradle(?:\.kts)?)$/,
    /\.(?:bashrc|bash_profile|zshrc|profile|envrc|npmrc|gitattributes|gitmodules|pnpmfile\.cjs)$/,
    /(?:[^/]*\.config|\.[^/]*rc)\.[cm]?[jt]s$/,
  ]
    .map(({ source }) => source)
    .join("|")})`,
);

interface Context {
  gate: Gate;
  /** The folded paths that more than one of the plan's paths will have. */
  clashes: Set<string>;
  /** The files that a commit replaces, and does not change in place, because they have other hard links. */
  linked: Set<string>;
}

interface Hazard extends Pick<PlanRisk, "severity" | "kind"> {
  /** `#` stands for the count and the noun. */
  says: [wording: string, noun: string];
  applies(operation: Operation, context: Context): unknown;
}

function onFiles(applies: (operation: FileOperation, context: Context) => unknown): Hazard["applies"] {
  return (operation, context) => operation.kind !== "effect" && applies(operation, context);
}

function previousMode({ source, before }: FileOperation): number {
  const previous = source?.before ?? before;
  return previous && previous.type !== "symlink" ? previous.mode : 0;
}

/** The bits that a file's mode gains. A new file gains them all. */
function gainedBits(operation: FileOperation): number {
  const { after } = operation;
  return !after || after.type === "symlink" ? 0 : after.mode & ~previousMode(operation);
}

function rewrites(operation: FileOperation): boolean {
  return operation.kind === "overwrite" || isEditedMove(operation);
}

function runsOutside({ path, after }: FileOperation): boolean {
  if (!after || after.type === "directory") return false;
  // A link can stand for a whole folder of hooks.
  return RUNS_OUTSIDE.test(fold(path)) || (after.type === "symlink" && RUNS_OUTSIDE.test(`${fold(path)}/`));
}

function leadsOut({ path, after }: FileOperation): boolean {
  return after?.type === "symlink" && linkLeavesWorkspace(path, after.target);
}

/** The gravest first. */
const HAZARDS: Hazard[] = [
  {
    severity: "high",
    kind: "irreversible-effect",
    says: ["Performs # that cannot be undone", "effect"],
    applies: (operation, { gate }) => operation.kind === "effect" && !canBeTakenBack(gate, operation.effect.action),
  },
  {
    severity: "high",
    kind: "runs-outside",
    says: ["Writes # that CI, a package manager or another tool runs outside the sandbox", "file"],
    applies: onFiles(runsOutside),
  },
  {
    severity: "high",
    kind: "delete",
    says: ["Deletes #", "file"],
    applies: ({ kind }) => kind === "delete",
  },
  {
    severity: "high",
    kind: "replace",
    says: ["Destroys # by putting another in the same place", "file"],
    applies: onFiles(({ kind, before }) => (kind === "move" || kind === "symlink") && before),
  },
  {
    severity: "high",
    kind: "emptied",
    says: ["Empties #", "file"],
    applies: onFiles(
      (operation) => rewrites(operation) && operation.after?.type === "file" && operation.after.size === 0,
    ),
  },
  {
    severity: "high",
    kind: "setuid",
    says: ["Writes # with the setuid or setgid bit", "file"],
    applies: onFiles(({ after }) => after?.type === "file" && after.mode & 0o6000),
  },
  { severity: "high", kind: "link-out", says: ["Makes # out of the workspace", "link"], applies: onFiles(leadsOut) },
  {
    severity: "high",
    kind: "executable",
    says: ["Makes # executable", "file"],
    applies: onFiles((operation) => operation.after?.type === "file" && gainedBits(operation) & 0o111),
  },
  {
    severity: "medium",
    kind: "changed-executable",
    says: ["Rewrites #", "executable"],
    applies: onFiles((operation) => rewrites(operation) && previousMode(operation) & 0o111),
  },
  {
    severity: "medium",
    kind: "effect",
    says: ["Performs # that an undo can only make up for", "effect"],
    applies: (operation, { gate }) => operation.kind === "effect" && canBeTakenBack(gate, operation.effect.action),
  },
  {
    severity: "medium",
    kind: "overwrite",
    says: ["Overwrites #", "file"],
    applies: onFiles(rewrites),
  },
  {
    severity: "medium",
    kind: "hard-link",
    says: ["Replaces # with other hard links, which keep the old content", "file"],
    applies: onFiles(({ path, after }, { linked }) => after && linked.has(path)),
  },
  {
    severity: "medium",
    kind: "world-writable",
    says: ["Lets every user write to #", "path"],
    applies: onFiles((operation) => gainedBits(operation) & 0o002),
  },
  {
    severity: "medium",
    kind: "confusing-name",
    says: ["Makes # with hidden characters, or that differ only in case", "name"],
    applies: onFiles(
      ({ path, before, after }, { clashes }) =>
        after && !before && (printableLine(path) !== path || clashes.has(fold(path))),
    ),
  },
  { severity: "low", kind: "rmdir", says: ["Deletes #", "folder"], applies: ({ kind }) => kind === "rmdir" },
  { severity: "low", kind: "symlink", says: ["Makes #", "link"], applies: ({ kind }) => kind === "symlink" },
  { severity: "low", kind: "move", says: ["Moves #", "file"], applies: ({ kind }) => kind === "move" },
];

export function rankRisks(operations: readonly Operation[], gate: Gate, linked: Set<string>): PlanRisk[] {
  const made = operations.flatMap((operation) =>
    operation.kind !== "effect" && operation.after ? operation.path : [],
  );
  const clashes = new Set([...Map.groupBy(made, fold)].flatMap(([name, paths]) => (paths.length > 1 ? name : [])));
  const context = { gate, clashes, linked };
  return HAZARDS.flatMap(({ severity, kind, says: [wording, noun], applies }) => {
    const numbers: number[] = [];
    const names: string[] = [];
    operations.forEach((operation, index) => {
      if (!applies(operation, context)) return;
      numbers.push(index + 1);
      names.push(operation.kind === "effect" ? operation.effect.name : pathsOf(operation).join(" -> "));
    });
    if (numbers.length === 0) return [];
    const message = `${wording.replace("#", counted(numbers.length, noun))}: ${named(names, 5)}`;
    return { severity, kind, message, operations: numbers };
  });
}
