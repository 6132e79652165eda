/** The `/api` addresses that more than one caller builds, so that a page's prefetch and its hook ask for the same. */
import { ATTEMPTS_PER_PAGE, WINDOW_ROWS } from '@/lib/api/runs/paging';
import type { FilterText } from '@/lib/api/runs/runs';
import { type Address, api, at } from './client';

type Optional<Value> = Value | null | undefined;
type Filter = Record<string, Optional<string | number>>;

const run = api.runs[':id'];

export const runPaths = {
  list: (filter: FilterText = {}, cursor?: Optional<string>) => at(api.runs, {}, { ...filter, cursor }),
  run: (id: string) => at(run, { id }),
  steps: (id: string) => at(run.steps, { id }),
  window: (id: string, index: number, attempt: Optional<number>) =>
    at(run.steps, { id }, { from: index * WINDOW_ROWS, attempt }),
  step: (id: string, seq: number) => at(run.steps[':seq'], { id, seq }),
  /** The page that holds this attempt. */
  attempts: (id: string, nth: number) => at(run.attempts, { id }, { from: nth - ((nth - 1) % ATTEMPTS_PER_PAGE) }),
  pathList: (id: string, after?: Optional<number>) => at(run.branches, { id }, { after }),
  laterPath: (id: string, seq: number, from: number) => at(run.branches[':seq'], { id, seq }, { from }),
  compare: (id: string, left: string, right: string, from: number) => at(run.compare, { id }, { left, right, from }),
  diff: (id: string, left: number, other: string, right: number) => at(run.diff, { id }, { left, other, right }),
  lanes: (id: string, seq: number) => at(run.lanes[':seq'], { id, seq }),
  pending: (id: string) => at(run['pending-branches'], { id }),
  outline: (id: string) => at(run.outline, { id }),
  state: (id: string, seq: number) => at(run.state[':seq'], { id, seq }),
  find: (id: string, what: Filter) => at(run.find, { id }, what),
  grid: (id: string, from: number, attempt: number) => at(run.grid, { id }, { from, attempt }),
  story: (id: string, from: Optional<number>, seq: Optional<number>) =>
    at(run.story, { id }, from == null ? { seq } : { from }),
  /** Not below the list, because it is too costly to follow every change. */
  stats: (filter: FilterText, zone: string) => at(api['run-stats'], {}, { ...filter, zone }),
  download: (id: string, seq: number, field?: string) => at(run.events[':seq'].download, { id, seq }, { field }),
};

/** The step that holds event `seq` of `run`, which may be a child run, and its edge to the step numbered `source`. */
export type GraphSelection = { seq?: number | null; near?: number; run?: string | null; source?: number | null };

const graph = api.graphs[':id'];

/** These are not below a run's own address, because an analysis is too costly to follow every append. */
export const graphPaths = {
  view: (id: string, { seq, near, run }: GraphSelection) => at(graph, { id }, { seq, near, run }),
  report: (id: string) => at(graph.report, { id }),
  edge: (id: string, consumer: number, source: number) =>
    at(graph.edges[':consumer'][':source'], { id, consumer, source }),
  sources: (id: string, seq: number) => at(graph.sources[':seq'], { id, seq }),
};

const oneCase = run.cases[':seq'];
export type CaseVerb = Exclude<keyof typeof oneCase, `$${string}`>;

export const casePaths = {
  decisions: (filter?: Filter) => at(api.decisions, {}, filter),
  view: (id: string, seq: number) => at(oneCase, { id, seq }),
  act: <Verb extends CaseVerb>(id: string, seq: number, verb: Verb) =>
    at(oneCase[verb as CaseVerb], { id, seq }) as string as Address<(typeof oneCase)[Verb]>,
  finish: (id: string) => at(run.finish, { id }),
  abandon: (id: string) => at(run.abandon, { id }),
  inbox: (query?: Filter) => at(api.inbox, {}, query),
};

export const batchPaths = {
  list: (filter?: FilterText) => at(api.batches, {}, filter),
  batch: (id: string) => at(api.batches[':id'], { id }),
  runs: (id: string, outcome: string, from: number) => at(api.batches[':id'].runs, { id }, { outcome, from }),
};

const { audit } = api;

export const auditPaths = {
  register: (filter?: Filter) => at(audit.register, {}, filter),
  registerCsv: (filter?: Filter) => at(audit['register.csv'], {}, filter),
  writes: (filter?: Filter) => at(audit.writes, {}, filter),
  writesCsv: (filter?: Filter) => at(audit['writes.csv'], {}, filter),
  actions: (filter?: Filter) => at(audit.actions, {}, filter),
  actionsCsv: (filter?: Filter) => at(audit['actions.csv'], {}, filter),
  integrity: () => at(audit.integrity),
  verify: () => at(audit.verify),
  checkpoints: () => at(audit.checkpoints),
  publicKey: () => at(audit['public-key.pem']),
  bundle: (filter?: Filter) => at(audit.bundle, {}, filter),
  history: (id: string, filter?: Filter) => at(run['history.json'], { id }, filter),
  report: (id: string) => at(run.report, { id }),
  standing: (id: string) => at(run.standing, { id }),
  erasurePlan: (id: string) => at(run.erasure, { id }),
  eraseRun: (id: string) => at(run.erase, { id }),
  erasure: (filter?: Filter) => at(api.erasure, {}, filter),
  findPerson: () => at(api.person.find),
  erasePerson: () => at(api.person.erase),
  backup: () => at(api.backup),
  import: (sizes: Filter) => at(api.import, {}, sizes),
};

const statement = api.statements[':id'];

export const statementPaths = {
  load: (choices: Filter) => at(api.statements, {}, choices),
  list: (filter?: Filter) => at(api.statements, {}, filter),
  one: (id: string) => at(statement, { id }),
  exceptions: (id: string, filter?: Filter) => at(statement.exceptions, { id }, filter),
  csv: (id: string) => at(statement['results.csv'], { id }),
  explain: (id: string) => at(statement.explain, { id }),
  open: (project?: Optional<string>) => at(api['statement-exceptions'], {}, { project }),
};

export const toolPaths = {
  all: () => at(api['write-tools']),
  one: (name: string, period: string) => at(api['write-tool'], {}, { name, period }),
  pause: () => at(api.pause),
  unpause: () => at(api.unpause),
};
