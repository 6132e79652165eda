/** `drydock/workflow`: typed workflows and loops that survive a crash, and the worker that continues them. */
export { Declined } from '@/lib/sdk/outcome';
export { type App, createApp, type Outcome, type RunOptions } from './app';
export type { Channel } from './channel';
export {
  type Context,
  defineLoop,
  defineTool,
  defineWorkflow,
  type Loop,
  type Model,
  type StepOptions,
  type Subagent,
  type TaskContext,
  type ToolDefinition,
  type Workflow,
} from './definitions';
export type { LoopState } from './loop';
export type { AppOptions, Progress, Role } from './registry';
export { startWorker, type Worker, type WorkerOptions } from './worker';
