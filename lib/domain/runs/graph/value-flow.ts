/** Links a step to the one whose output first held a distinctive value of its input. An echo is never a source. */
import { fingerprint } from '@/lib/json/hash';
import { eachAtom, eachLeaf, isHidden, type Part } from './atoms';
import type { Builder, Follower } from './builder';
import type { Evidence } from './shapes';
import type { GraphStep } from './steps';

interface Atom {
  origin: GraphStep | undefined;
  path: string;
  used: boolean;
  ambiguous: boolean;
}

const MOST_SOURCES = 16;
const MOST_GUESSES = 2;

/** Shared by every atom that came from code, a prompt or a person, and so never gains an origin. */
const GIVEN: Atom = { origin: undefined, path: '', used: true, ambiguous: false };

const latest = (found: Map<GraphStep, Evidence>, count: number): [GraphStep, Evidence][] =>
  [...found].sort(([a], [b]) => a.idx - b.idx).slice(-count);

export class ValueFlow implements Follower {
  private readonly atoms = new Map<string, Atom>();

  private each(
    builder: Builder,
    parts: readonly Part[],
    visit: (digest: string, strength: 'strong' | 'weak', path: string) => void,
  ): void {
    if (parts.some(([, value]) => isHidden(value.text))) builder.gap('hidden');
    const whole = eachLeaf(parts, (path, text) =>
      eachAtom(text, (atom, strength) => visit(fingerprint(atom), strength, path)),
    );
    if (!whole) builder.gap('clipped');
  }

  consume(builder: Builder, step: GraphStep | undefined, parts: readonly Part[]): void {
    const sure = new Map<GraphStep, Evidence>();
    const unsure = new Map<GraphStep, Evidence>();
    this.each(builder, parts, (digest, strength, path) => {
      const atom = this.atoms.get(digest);
      if (!atom) return void this.atoms.set(digest, GIVEN);
      atom.used = true;
      if (!step || !atom.origin || !builder.sees(step, atom.origin)) return;
      const rank = atom.ambiguous ? 'ambiguous' : strength;
      const found = rank === 'strong' ? sure : unsure;
      if (found.has(atom.origin)) return;
      found.set(atom.origin, { relation: 'value_match', from: atom.path, to: builder.keep(path), class: rank, digest });
    });
    if (!step) return;
    if (sure.size > MOST_SOURCES) builder.gap('crowded');
    for (const [source, evidence] of latest(sure, MOST_SOURCES)) builder.link(step, source, 'observed', evidence);
    if (step.deps.length > 0) return;
    for (const [source, evidence] of latest(unsure, MOST_GUESSES)) builder.link(step, source, 'inferred', evidence);
  }

  produce(builder: Builder, step: GraphStep, parts: readonly Part[], blind: boolean): void {
    const contains = step.role === 'task' || step.role === 'function';
    this.each(builder, parts, (digest, _strength, path) => {
      const atom = this.atoms.get(digest);
      if (atom?.used || atom?.origin === step) return;
      // A model repeats what it was shown, and a container hands on what a step inside it returned.
      if (atom?.origin && (blind || (contains && atom.origin.idx > step.idx))) return;
      // With no prompt to look at, a value that is new in a reply may as well have come from the person.
      this.atoms.set(digest, { origin: step, path: builder.keep(path), used: false, ambiguous: blind || !!atom });
    });
  }
}
