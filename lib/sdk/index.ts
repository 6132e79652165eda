/** `drydock`: what any agent needs. It loads no framework, no server and no database. */

export {
  type CallResult,
  type CurrentCall,
  currentToolCall,
  type Declaration,
  type Marker,
  type Report,
} from './calls';
export { Client, type ClientOptions } from './client';
export { DrydockError, drydockError, type ErrorCode } from './errors';
export { type Guarded, type GuardedCallOptions, type GuardedTool, guard } from './guard';
export { Declined } from './outcome';
export { Recorder, type RecorderOptions } from './recorder';
export { runIdForThread } from './run-names';
export { finishThread } from './threads';
export { startWorker, type Worker, type WorkerOptions } from './worker';
