import { Disk } from "./disk.ts";
import { Guard } from "./guard.ts";
import { Journal } from "./journal.ts";
import { KeptDescriptors } from "./kept-descriptors.ts";
import { Looks } from "./looks.ts";
import { Paths } from "./paths.ts";
import { Quota } from "./quota.ts";
import type { FilesSetting } from "./setting.ts";
import { Tree } from "./tree.ts";

/** The state of one run's files, which every operation works on. */
export interface View {
  readonly disk: Disk;
  readonly quota: Quota;
  readonly journal: Journal;
  readonly tree: Tree;
  readonly guard: Guard;
  readonly looks: Looks;
  readonly paths: Paths;
  readonly kept: KeptDescriptors;
  /** Whether `/tmp` outlives the run. */
  readonly keepsScratch: boolean;
}

export function openView(setting: FilesSetting): View {
  const disk = new Disk(setting.source);
  const quota = new Quota(setting);
  const journal = new Journal(disk, setting.replica, quota);
  const tree = new Tree(setting, disk, journal);
  const guard = new Guard(setting, tree);
  const looks = new Looks(disk, setting.replica, journal);
  const paths = new Paths(tree, guard, looks);
  const kept = setting.descriptors ?? new KeptDescriptors();
  return { disk, quota, journal, tree, guard, looks, paths, kept, keepsScratch: setting.replica !== undefined };
}
