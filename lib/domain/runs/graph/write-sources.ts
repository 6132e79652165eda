/**
 * Where each input of one write first appears in the log. Unlike the graph it matches every value, round amounts
 * included, so what it finds is a match and may be a coincidence.
 */
import { clip } from '@/lib/json/clip';
import { type Json, plainText } from '@/lib/json/value';
import { eachLeaf, isHidden, leafText, type Part, tokensOf, walk } from './atoms';
import type { Builder, Follower } from './builder';
import type { Sighting, WriteInput } from './shapes';
import type { GraphStep } from './steps';

const MOST_INPUTS = 50;
/** A shorter word turns up in any text. */
const SHORTEST_WORD = 3;

export class WriteSources implements Follower {
  private readonly leaves: { path: string; value: Json; text: string | undefined }[] = [];
  /** For each value, in the log's order. A sighting in a branch may turn out to be out of the write's sight. */
  private readonly sightings = new Map<string, (Sighting & { step?: GraphStep })[]>();
  /** The values that each step was given, which it can only echo. */
  private readonly received = new Map<GraphStep, Set<string>>();
  /** Set once the write has been reached. */
  inputs: WriteInput[] | undefined;
  /** Inputs past the limit. */
  omitted = 0;

  constructor(
    private readonly write: { runId: string; seq: number },
    input: Json,
  ) {
    walk('$', input, (path, value) => {
      if (value.type === 'object' || value.type === 'array') return true;
      const text = isHidden(value.text) ? undefined : leafText(value) || undefined;
      if (this.leaves.length === MOST_INPUTS) this.omitted++;
      else this.leaves.push({ path, value, text });
      if (text && !this.omitted) this.sightings.set(text, []);
      return true;
    });
  }

  /** The values in these parts. A whole field is a better match than a word in a text. */
  private matches(parts: readonly Part[]): Map<string, Pick<Sighting, 'path' | 'within'>> {
    const found = new Map<string, Pick<Sighting, 'path' | 'within'>>();
    eachLeaf(parts, (path, text) => {
      if (this.sightings.has(text) && found.get(text)?.within !== false) found.set(text, { path, within: false });
      for (const word of tokensOf(text))
        if (word.length >= SHORTEST_WORD && this.sightings.has(word) && !found.has(word))
          found.set(word, { path, within: true });
    });
    return found;
  }

  consume(builder: Builder, step: GraphStep | undefined, parts: readonly Part[]): void {
    if (this.reached(builder, step)) return;
    const found = this.matches(parts);
    if (step && found.size > 0) this.received.set(step, new Set(found.keys()));
    if (step && step.role !== 'model') return;
    for (const [text, place] of found) this.sightings.get(text)?.push({ found: 'given', step, ...place });
  }

  produce(_builder: Builder, step: GraphStep, parts: readonly Part[], blind: boolean): void {
    if (this.inputs) return;
    const found = step.role === 'model' ? 'model' : 'result';
    for (const [text, place] of this.matches(parts))
      if (!this.received.get(step)?.has(text)) this.sightings.get(text)?.push({ found, step, blind, ...place });
  }

  retry(builder: Builder, step: GraphStep): void {
    this.reached(builder, step);
  }

  private reached(builder: Builder, write: GraphStep | undefined): boolean {
    if (this.inputs || write?.run !== this.write.runId || write.seq !== this.write.seq) return !!this.inputs;
    this.inputs = this.leaves.map(({ path, value, text }): WriteInput => {
      const input = { path, value: clip(plainText(value), 120) };
      if (!text) return { ...input, untraced: isHidden(value.text) ? 'hidden' : 'common' };
      const seen = this.sightings.get(text)?.filter(({ step }) => !step || builder.sees(write, step)) ?? [];
      // What a model wrote comes back in its later prompts, which is no second source.
      const first = seen[0]?.found === 'model' ? (seen.find(({ found }) => found === 'result') ?? seen[0]) : seen[0];
      if (!first) return { ...input, untraced: 'unseen' };
      const { step } = first;
      const named = step && {
        agent: step.agent,
        run: step.run,
        seq: step.seq,
        branch: step.branch,
        byOperator: step.byOperator,
      };
      return { ...input, source: { ...first, step: named } };
    });
    return true;
  }
}
