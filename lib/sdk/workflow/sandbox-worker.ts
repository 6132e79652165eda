/**
 * A fresh QuickJS in a thread of its own, with a fixed ceiling on memory. The script reaches nothing but the functions
 * named to it. After each answer it runs until it can do no more, and then reports what it has asked for since.
 */
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import variant from '@jitl/quickjs-wasmfile-release-sync';
import { newQuickJSWASMModuleFromVariant, newVariant, type QuickJSHandle } from 'quickjs-emscripten-core';

export interface SandboxJob {
  source: string;
  /** JSON text of `{ input, tools, now, seed }`. */
  setup: string;
  memoryBytes: number;
}

export interface SandboxReport {
  /** Each is a name and its argument as JSON text. `console` is one too, and gets no answer. */
  calls: [name: string, argument: string][];
  /** `value` is JSON text, or empty if the script ended on a promise or a function. */
  end?: { value: string } | { error: string };
}

/** For the oldest call that has none yet. */
export type SandboxAnswer = { value: unknown } | { error: string };

/** Runs inside the sandbox, before the script. Time stands still at the recorded start, and randomness is seeded. */
const PRELUDE = `(send, text) => {
  const { input, tools, now, seed } = JSON.parse(text);
  const { stringify, parse } = JSON;
  const waiting = [];
  const call = (name) => (argument) => new Promise((resolve, reject) => {
    send(name, stringify(argument ?? {}) ?? '{}');
    waiting.push({ resolve, reject });
  });
  let state = Math.floor(seed * 2 ** 32) | 1;
  Math.random = () => ((state ^= state << 13, state ^= state >>> 17, state ^= state << 5) >>> 0) / 2 ** 32;
  const Clock = Date;
  globalThis.Date = Clock.prototype.constructor = new Proxy(Clock, {
    construct: (_, given, kind) => Reflect.construct(Clock, given.length ? given : [now], kind),
    apply: () => new Clock(now).toString(),
  });
  Clock.now = () => now;
  delete globalThis.performance;
  const log = (...parts) => send('console', stringify(parts.map((part) => typeof part === 'string' ? part : stringify(part)).join(' ')));
  globalThis.console = { log, info: log, warn: log, error: log };
  globalThis.tools = Object.freeze(Object.fromEntries(tools.map((name) => [name, call(name)])));
  Object.defineProperty(globalThis, 'inp', { value: input });
  return {
    answer(json) {
      const { value, error } = parse(json);
      const { resolve, reject } = waiting.shift();
      error === undefined ? resolve(value) : reject(new Error(error));
    },
    print: (result) => result instanceof Promise || typeof result === 'function' ? undefined : stringify(result ?? null),
  };
}`;

const PAGE_BYTES = 65_536;
/** QuickJS's `JS_EVAL_FLAG_ASYNC`: allows top-level await, and gives a promise of `{ value }`. */
const TOP_LEVEL_AWAIT = 1 << 7;
/** The most calls and console lines that one report can hold. The host's own limits are lower. */
const MOST_CALLS = 20_000;

const port = parentPort as MessagePort;
const { source, setup, memoryBytes } = workerData as SandboxJob;
const wasmMemory = new WebAssembly.Memory({ initial: 256, maximum: memoryBytes / PAGE_BYTES });
const vm = (await newQuickJSWASMModuleFromVariant(newVariant(variant as never, { wasmMemory }))).newContext();
vm.runtime.setMaxStackSize(256 * 1024);

const calls: SandboxReport['calls'] = [];
let sentBytes = 0;
const send = vm.newFunction('send', (name, argument) => {
  const text = vm.getString(argument as QuickJSHandle);
  sentBytes += text.length;
  if (calls.length >= MOST_CALLS || sentBytes > memoryBytes) throw new Error('out of memory');
  calls.push([vm.getString(name as QuickJSHandle), text]);
});
const hooks = vm.unwrapResult(
  vm.callFunction(vm.unwrapResult(vm.evalCode(PRELUDE)), vm.undefined, send, vm.newString(setup)),
);

function describe(error: QuickJSHandle): { error: string } {
  const thrown = vm.dump(error);
  // With no memory left for an error object, QuickJS throws null.
  if (thrown === null || thrown === '') return { error: 'InternalError: out of memory' };
  return { error: thrown?.message === undefined ? String(thrown) : `${thrown.name}: ${thrown.message}` };
}

port.postMessage('ready');
const script = vm.evalCode(source, 'script.js', TOP_LEVEL_AWAIT);

function endOf(): SandboxReport['end'] {
  if (script.error) return describe(script.error);
  vm.runtime.executePendingJobs();
  const state = vm.getPromiseState(script.value);
  if (state.type === 'pending') return undefined;
  if (state.type === 'rejected') return describe(state.error);
  const text = vm.callMethod(hooks, 'print', [vm.getProp(state.value, 'value')]);
  if (text.error) return describe(text.error);
  return { value: vm.typeof(text.value) === 'string' ? vm.getString(text.value) : '' };
}

function report(): void {
  const end = endOf();
  port.postMessage({ calls: calls.splice(0), end } satisfies SandboxReport);
}

port.on('message', (answer: SandboxAnswer) => {
  vm.newString(JSON.stringify(answer)).consume((text) => vm.callMethod(hooks, 'answer', [text]).dispose());
  report();
});
report();
