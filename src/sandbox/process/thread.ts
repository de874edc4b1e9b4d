import { loadPrecompiled } from "./precompiled.ts";

/** What Piscina loads in each thread: worker/main.ts. */
export default (loadPrecompiled("worker") as { default: unknown }).default;
