/** The build gives path-unified this in place of its own validators, and of a test for Windows that loads `process`. */

export { checkObject as validateObject, checkString as validateString } from "../shared/checks.ts";

export const isWindows = (): boolean => false;
