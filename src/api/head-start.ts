export { type HeadStart, offerHeadStart, startAhead } from "../sandbox/host/head-start.ts";
