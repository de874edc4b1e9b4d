import os from "node:os";
import { host } from "../kernel.ts";

const { dlopen, errno, priority, signals } = os.constants;

export default Object.freeze({
  ...dlopen,
  ...errno,
  ...priority,
  ...signals,
  ...host("codec", "table", "fs"),
  ...host("codec", "table", "crypto"),
});
