import { forever, GROW_FOREVER, instance, NO_VALUES, ONE_PAGE, wasm } from "./wasm.ts";

const TIME = ["TIMEOUT"];
// Which limit comes first depends on the machine.
const MEMORY = ["MEMORY_LIMIT", "TIMEOUT"];
const QUOTA = ["QUOTA_EXCEEDED"];
const THROWN = ["GUEST_ERROR"];

/** Code that starts itself again, as text. */
const again = (body) =>
  JSON.stringify(`process.env.C??=c;const cp=require('child_process'),a=['-e',process.env.C];${body}`);
const FORK_BOMB = again("cp.spawn('node',a);cp.spawn('node',a)");
const CHAIN = again("cp.execFileSync('node',a)");

/** Scripts that never end well, each with the error codes that may stop it under `RUNAWAY_LIMITS`. */
export const RUNAWAYS = [
  ["a loop", "for(;;);", TIME],
  ["a loop after an await", "await new Promise(r=>setTimeout(r,1));for(;;);", TIME],
  ["endless microtasks", "for(;;)await 0", TIME],
  ["endless ticks", "(function f(){process.nextTick(f)})()", TIME],
  ["endless immediates", "(function f(){setImmediate(f)})()", TIME],
  ["an interval", "setInterval(()=>{},1)", TIME],
  ["a far timer", "setTimeout(()=>{},1e9)", TIME],
  ["a loop in an exit listener", "process.on('exit',()=>{for(;;);})", TIME],
  ["a backtracking regex", "/^(a+)+$/.test('a'.repeat(60)+'b')", TIME],
  ["a huge power", "(7n**(10n**8n)).toString()", MEMORY],
  ["a search of a sparse array", "const a=[];a.length=2**32-1;a.indexOf(1)", TIME],
  ["a growing Map", "const m=new Map();for(let i=0;;i++)m.set(i,i)", MEMORY],
  ["a growing object", "const o={};for(let i=0;;i++)o['k'+i]=i", MEMORY],
  ["a growing list", "const a=[];for(;;)a.push({n:a.length})", MEMORY],
  ["Array.from", "Array.from({length:1e8},(_,i)=>i)", MEMORY],
  ["a split string", "'x'.repeat(2**28).split('')", MEMORY],
  ["a filled array", "new Array(1e8).fill(0)", MEMORY],
  ["typed arrays", "const a=[];for(;;)a.push(new Uint8Array(1e6).fill(1))", MEMORY],
  [
    "a resizable buffer",
    "const b=new ArrayBuffer(0,{maxByteLength:2**30});b.resize(2**30);new Uint8Array(b).fill(1)",
    MEMORY,
  ],
  ["Intl objects", "const a=[];for(;;)a.push(new Intl.Segmenter().segment('x'.repeat(1e6)))", MEMORY],
  ["a text that grows in ICU", "'\\ufdfa'.repeat(1e7).normalize('NFKD')", MEMORY],
  ["a WebAssembly loop", `${instance(wasm(forever()))}.f()`, TIME],
  ["a loop as a module starts", instance(wasm(forever(), { type: NO_VALUES, start: true })), TIME],
  ["a loop after a compilation", `WebAssembly.instantiate(${wasm(forever())}).then(r=>r.instance.exports.f())`, TIME],
  ["a memory that its module grows", `${instance(wasm(GROW_FOREVER, ONE_PAGE))}.f()`, MEMORY],
  ["empty WebAssembly memories", "const a=[];for(;;)a.push(new WebAssembly.Memory({initial:0}))", MEMORY],
  [
    "a table that its module grows",
    `${instance(wasm(forever(0xd0, 0x70, 0x41, 0xff, 0x3f, 0xfc, 15, 0, 0x1a), { 4: [[0x70, 0, 1]] }))}.f()`,
    MEMORY,
  ],
  ["a wait on shared memory", "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)),0,0)", TIME],
  ["a loop in a context", "require('vm').runInNewContext('for(;;);')", TIME],
  ["a loop under a far timeout", "for(;;)try{require('vm').runInNewContext('for(;;);',{},{timeout:1e9})}catch{}", TIME],
  ["endless timeouts", "for(;;)try{require('vm').runInThisContext('for(;;);',{timeout:1})}catch{}", TIME],
  ["endless contexts", "const a=[];for(;;)a.push(require('vm').createContext())", MEMORY],
  [
    "contexts within contexts",
    "(function f(){require('vm').runInNewContext('f()',{f},{timeout:1e4})})()",
    [...MEMORY, ...THROWN],
  ],
  ["a fork bomb", `const c=${FORK_BOMB};eval(c)`, [...QUOTA, ...MEMORY]],
  ["a flood of children", "for(;;)require('child_process').spawn('true',{stdio:'ignore'})", [...QUOTA, ...TIME]],
  ["a chain of waiting children", `const c=${CHAIN};eval(c)`, [...MEMORY, ...THROWN]],
  [
    "a shell's fork bomb",
    "require('child_process').execSync('f(){ node -e 0 & f & f; }; f')",
    [...QUOTA, ...MEMORY, ...THROWN],
  ],
  ["a busy child", "require('child_process').spawn('node',['-e','for(;;);'])", TIME],
  [
    "a busy child of a waiting parent",
    "for(;;)try{require('child_process').execSync('node -e \"for(;;);\"')}catch{}",
    TIME,
  ],
  ["a child with an interval", "require('child_process').execFileSync('node',['-e','setInterval(()=>{},1)'])", TIME],
  ["a child that waits for input", "require('child_process').spawn('cat')", TIME],
  [
    "a child that ignores its timeout",
    "require('child_process').execFile('node',['-e','process.on(`SIGTERM`,()=>{});for(;;);'],{timeout:99})",
    TIME,
  ],
  [
    "a child that grows",
    "require('child_process').spawnSync('node',['-e','a=[];for(;;)a.push({n:a.length})'])",
    MEMORY,
  ],
  [
    "a pipe that nobody reads",
    "require('child_process').spawn('node',['-e','for(;;)console.log(`x`.repeat(1e5))'])",
    MEMORY,
  ],
  [
    "a child's flood of output",
    "require('child_process').spawn('yes',['x'.repeat(1e5)],{stdio:'inherit'})",
    [...QUOTA, ...TIME],
  ],
  ["a huge error message", "throw new Error('x'.repeat(4e8))", MEMORY],
  ["a stack that is never prepared", "Error.prepareStackTrace=()=>{for(;;);};null.x", TIME],
  ["a kernel whose built-ins throw", "Map.prototype.get=()=>{throw 1};throw new Error('a')", TIME],
  ["a flood of timers", "for(;;)setTimeout(()=>{},1e6)", MEMORY],
  ["a flood of rejections", "for(;;)Promise.reject(1)", MEMORY],
  ["a flood of output", "for(;;)console.log('x'.repeat(1e5))", QUOTA],
  ["a flood of output that catches", "for(;;)try{console.error('x'.repeat(1e5))}catch{}", QUOTA],
  ["a flood of bytes", "const fs=require('fs');for(;;)fs.appendFileSync('a','x'.repeat(1e6))", [...QUOTA, ...TIME]],
  ["a huge value", "export default 'x'.repeat(17e6)", QUOTA],
  ["a deep value", "let a=[];for(let i=0;i<2000;i++)a=[a];export default a", QUOTA],
  ["recursion", "(function f(){f()})()", THROWN],
  ["recursion that catches", "(function f(){try{f()}catch{f()}})()", TIME],
  ["a circular value", "const a={};a.a=a;export default a", THROWN],
  ["a value that never serialises", "export default {toJSON(){for(;;);}}", TIME],
  ["a value that never settles", "export default {then(){for(;;);}}", TIME],
  [
    "a thrown value with endless getters",
    "throw {get message(){for(;;);},get stack(){for(;;);}}",
    [...TIME, ...THROWN],
  ],
  ["a thrown proxy", "throw new Proxy({},{getPrototypeOf(){for(;;);}})", TIME],
  ["a rejection with endless getters", "Promise.reject({get message(){for(;;);},get stack(){for(;;);}})", THROWN],
  [
    "a storm of refusals",
    "const fs=require('fs');for(;;)try{fs.writeFileSync('.git/x','')}catch{}",
    ["TOO_MANY_REFUSALS"],
  ],
];

export const RUNAWAY_LIMITS = { timeoutMs: 500, memoryMb: 32 };
