/** Turns one run's events, in order, into its rows of the index. It can go on from the rows that it last gave. */
import { EMPTY_RECORD, type RunSummary, readHead, summarize } from '@/lib/domain/driving/run-record';
import { type EventNote, isFailure } from '@/lib/domain/log/event-note';
import { isHead } from '@/lib/domain/log/events';
import { textsOf } from '@/lib/domain/search/event-texts';
import { codesOf, exactCode, LONGEST_QUERY, numberCodes, piecesOf, tagCode } from '@/lib/domain/search/search-text';
import { folded } from '@/lib/domain/text';
import { clip } from '@/lib/json/clip';
import { member, stringOf } from '@/lib/json/value';
import type { ShownEvent } from '@/lib/server/visibility/shown-events';

/** What the run list filters and plots by. */
export interface RunFacets {
  agent?: string;
  /** Each as `key=value`. */
  labels: string[];
  tools: [name: string, failures: number][];
  lastTool?: string;
  tokens: number;
}

export interface Chunk {
  part: number;
  firstSeq: number;
  lastSeq: number;
  /** Each term's code, and how far after `firstSeq` it first appears. */
  terms: Map<number, number>;
  before: string | null;
}

export interface IndexedRun {
  id: string;
  length: number;
  name: string | null;
  facets: RunFacets;
  summary: RunSummary;
  /** The last one, which later events join. */
  chunk: Chunk;
}

/** A chunk is rewritten whole while it grows, and is read whole to find or fold inside it. */
const CHUNK = { events: 128, terms: 2000 };
/** Of each kind, for one run. A filter also finds those beyond it. */
const MOST_FACETS = 50;

export function unindexedRun(id: string): IndexedRun {
  const chunk = { part: 0, firstSeq: 0, lastSeq: 0, terms: new Map(), before: null };
  return {
    id,
    length: 0,
    name: null,
    facets: { labels: [], tools: [], tokens: 0 },
    summary: EMPTY_RECORD.summary,
    chunk,
  };
}

/** Postgres cannot store a NUL or half a character. */
export const storableName = (name: string): string => folded(name).replaceAll('\0', '\ufffd').toWellFormed();

const facet = (text: string): string => clip(text, LONGEST_QUERY);

/** Notes the event in the run's facets, and gives the tags that it adds. */
function addFacets(run: IndexedRun, { envelope: { event } }: ShownEvent, note: EventNote): number[] {
  const { facets } = run;
  if (isHead(event)) {
    const head = readHead(run.id, event);
    const agent = stringOf(member(event.payload.drydock, 'name')) || head.caller;
    const labels = Object.entries(head.labels ?? {}).map(([key, value]) => facet(`${key}=${value}`));
    run.name = storableName(head.name);
    facets.agent = agent && facet(agent);
    facets.labels = labels.slice(0, MOST_FACETS);
    return [...(agent ? [tagCode('agent', facet(agent))] : []), ...labels.map((label) => tagCode('label', label))];
  }
  if (event.kind === 'ToolCallRequested') {
    const tool = facet(event.payload.tool);
    facets.lastTool = tool;
    if (facets.tools.length < MOST_FACETS && !facets.tools.some(([name]) => name === tool))
      facets.tools.push([tool, 0]);
    return [tagCode('tool', tool)];
  }
  const failed = event.kind === 'ToolCallCompleted' && isFailure(note);
  const tool = failed && facets.tools.find(([name]) => name === facets.lastTool);
  if (tool) tool[1]++;
  return [];
}

/** Adds the run's next event, and gives each chunk that this fills. */
export function* addEvent(run: IndexedRun, shown: ShownEvent, note: EventNote): Generator<Chunk> {
  const seq = run.length;
  function close(): Chunk {
    const full = run.chunk;
    run.chunk = {
      part: full.part + 1,
      firstSeq: seq,
      lastSeq: seq,
      terms: new Map(),
      before: JSON.stringify(run.summary),
    };
    return full;
  }
  function add(code: number): void {
    if (!run.chunk.terms.has(code)) run.chunk.terms.set(code, seq - run.chunk.firstSeq);
  }

  if (seq - run.chunk.firstSeq >= CHUNK.events || run.chunk.terms.size >= CHUNK.terms) yield close();
  run.chunk.lastSeq = seq;
  // An event is split only if it has a great many terms itself, so that words said together are found together.
  const full = (): boolean => run.chunk.terms.size >= 3 * CHUNK.terms;
  for (const code of addFacets(run, shown, note)) add(code);
  for (const text of new Set(textsOf(shown.json))) {
    for (const piece of new Set(piecesOf(text))) {
      if (full()) yield close();
      let count = 0;
      for (const code of codesOf(piece)) {
        if (++count > CHUNK.terms && full()) yield close();
        add(code);
      }
    }
    for (const code of numberCodes(text)) {
      if (full()) yield close();
      add(code);
    }
    if (text && text.length <= LONGEST_QUERY) add(exactCode(text));
  }
  run.summary = summarize(run.summary, shown.envelope, note);
  run.facets.tokens = run.summary.fold.usage.input_tokens + run.summary.fold.usage.output_tokens;
  run.length++;
}
