/**
 * The units: the files that are each built into a script of their own, and loaded on first use. The `node:` modules and
 * the shell's commands are units too, found by their names. Any other file is copied into each unit that imports it, so
 * state belongs in a unit.
 *
 * Nothing imports this table. The build reads its names, and `load` takes its types.
 */

export * as "fs/async" from "./fs/async.ts";
export * as "fs/callbacks" from "./fs/callbacks.ts";
export * as "fs/common" from "./fs/common.ts";
export * as "fs/constants" from "./fs/constants.ts";
export * as "fs/copy" from "./fs/copy.ts";
export * as "fs/cwd" from "./fs/cwd.ts";
export * as "fs/descriptors" from "./fs/descriptors.ts";
export * as "fs/devices" from "./fs/devices.ts";
export * as "fs/dir" from "./fs/dir.ts";
export * as "fs/errors" from "./fs/errors.ts";
export * as "fs/glob" from "./fs/glob.ts";
export * as "fs/glob-match" from "./fs/glob-match.ts";
export * as "fs/handle" from "./fs/handle.ts";
export * as "fs/metadata" from "./fs/metadata.ts";
export * as "fs/stats" from "./fs/stats.ts";
export * as "fs/streams" from "./fs/streams.ts";
export * as "kernel/async" from "./kernel/async.ts";
export * as "kernel/crash" from "./kernel/crash.ts";
export * as "kernel/eval" from "./kernel/eval.ts";
export * as "kernel/host-functions" from "./kernel/host-functions.ts";
export * as "kernel/loop" from "./kernel/loop.ts";
export * as "kernel/microtask" from "./kernel/microtask.ts";
export * as "kernel/promises" from "./kernel/promises.ts";
export * as "lib/command" from "./lib/command.ts";
export * as "loader/commonjs" from "./loader/commonjs.ts";
export * as "loader/es-modules" from "./loader/es-modules.ts";
export * as "loader/main" from "./loader/main.ts";
export * as "node/buffer/encodings" from "./node/buffer/encodings.ts";
export * as "node/console/table" from "./node/console/table.ts";
export * as "node/inspect/inspect" from "./node/inspect/inspect.ts";
export * as "node/process/rest" from "./node/process/rest.ts";
export * as "node/process/stdio" from "./node/process/stdio.ts";
export * as "node/process/stdio-streams" from "./node/process/stdio-streams.ts";
export * as "node/shared/errors" from "./node/shared/errors.ts";
export * as "node/stream/web-adapters" from "./node/stream/web-adapters.ts";
export * as "node/unavailable/stand-in" from "./node/unavailable/stand-in.ts";
export * as "node/url/legacy" from "./node/url/legacy.ts";
export * as "node/util/deep-equal" from "./node/util/deep-equal.ts";
export * as "node/util/width" from "./node/util/width.ts";
export * as "node/zlib/streams" from "./node/zlib/streams.ts";
export * as "programs/bash" from "./programs/bash.ts";
export * as "programs/operations" from "./programs/operations.ts";
export * as "programs/skill" from "./programs/skill.ts";
export * as "programs/tools" from "./programs/tools.ts";
export * as "web/abort" from "./web/abort.ts";
export * as "web/blob" from "./web/blob.ts";
export * as "web/clone" from "./web/clone.ts";
export * as "web/crypto" from "./web/crypto.ts";
export * as "web/dom-exception" from "./web/dom-exception.ts";
export * as "web/event-target" from "./web/event-target.ts";
export * as "web/fetch/fetch" from "./web/fetch/fetch.ts";
export * as "web/form-data" from "./web/form-data.ts";
export * as "web/message-channel" from "./web/message-channel.ts";
export * as "web/navigator" from "./web/navigator.ts";
export * as "web/random" from "./web/random.ts";
export * as "web/text" from "./web/text.ts";
export * as "web/url" from "./web/url.ts";
export * as "web/url-pattern" from "./web/url-pattern.ts";
export * as "web/websocket" from "./web/websocket.ts";
