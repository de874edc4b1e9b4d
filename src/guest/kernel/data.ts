export { decodeData, encodeData } from "../../protocol/data.ts";
