export { pace } from "../protocol/pace.ts";
