export { execute as default } from "./bash.ts";
