import { workerData } from "node:worker_threads";
import type isolatedVm from "isolated-vm";
import type { WorkerSetting } from "../process/setting.ts";

export const setting: WorkerSetting = workerData;

const addon = { exports: {} as { ivm: typeof isolatedVm } };
process.dlopen(addon, setting.addon);

/** isolated-vm. Its own entry file would search for the addon, in folders that this process may not read. */
export const { ivm } = addon.exports;
