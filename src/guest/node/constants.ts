import os from "node:os";
import { host, load } from "../kernel.ts";

const { dlopen, errno, priority, signals } = os.constants;

export default Object.freeze({
  ...dlopen,
  ...errno,
  ...priority,
  ...signals,
  ...load("fs/constants").constants,
  ...host("codec", "table", "crypto"),
});
