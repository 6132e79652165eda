/**
 * The checks that a database and a bundle both get. It is fed checkpoints, then actions in order, then runs in id
 * order, and keeps nothing of a run once it has passed, unless the run was erased.
 */
import { createHash, type Hash } from 'node:crypto';
import type { Finding, Verification } from '@/lib/api/audit/audit-answers';
import { sha256 } from '@/lib/json/hash';
import { readEntry } from '@/lib/server/ledger/actions/read-actions';
import { actionHash, CHAIN_START, chainHash } from '@/lib/server/ledger/chain';
import { type ActionLine, type EventLine, type RunLine, SIGNED_TEXT } from './bundle-format';
import { type Head, HeadCursor, openCheckpoint, PAST_ALL_RUNS } from './checkpoint-files';
import type { SignatureCheck } from './signing';

/** What a `run.erase` action says is left of its run. */
export interface Erasure {
  remains_sha256: string;
}

/** What `remains_sha256` takes in for each event. */
export const remainsOf = (hash: string, envelope: string): string => `${hash}\n${envelope}\n`;

const LISTED = 100;

const unvouched = (what: string, signature: string | undefined): string =>
  signature === undefined
    ? `${what} is not signed, so it was changed, either in the store or since the export`
    : `${what} is not what the server signed`;

interface OpenRun {
  line: RunLine;
  length: number;
  hash: string;
  pins: (Head & { signedAt: string })[];
  remains?: Hash;
  masked?: true;
  broken?: true;
}

export class Verifier {
  readonly tally = { runs: 0, events: 0, actions: 0, erased: 0, masked: 0, findingCount: 0 };
  /** By run. Whoever checks a run without the action log fills it in. */
  readonly erasures = new Map<string, Erasure>();
  /** False for a filtered bundle, which leaves runs out on purpose. */
  complete = true;
  /** False for the bundle of some projects. Each action then gives the hash before it, and a gap is no loss. */
  hasEveryAction = true;
  /** Set for a bundle that signs its run heads and masked lines. Without it, a masked line cannot be checked. */
  isSigned: SignatureCheck | undefined;
  private vouched = 0;
  private readonly findings: Finding[] = [];
  private readonly cursors: HeadCursor[] = [];
  private actionHead = CHAIN_START;
  private maskedWords = false;
  /** By run, the actions whose words are gone, until an erasure accounts for them. */
  private readonly wordless = new Map<string | undefined, number[]>();
  private readonly erasedWords = new Set<number>();
  private run: OpenRun | undefined;

  constructor(private readonly onFinding: (finding: Finding) => void = () => {}) {}

  report(finding: Finding): void {
    if (this.tally.findingCount++ < LISTED) this.findings.push(finding);
    this.onFinding(finding);
  }

  async addCheckpoint(path: string, publicKey: string): Promise<void> {
    const checkpoint = await openCheckpoint(path, publicKey);
    if (typeof checkpoint === 'string') this.report({ problem: checkpoint });
    else this.cursors.push(new HeadCursor(checkpoint));
  }

  /** Says whether the action is sound. */
  addAction(line: Omit<ActionLine, 'type'>): boolean {
    const { entry, hash, words, masked } = line;
    const read = readEntry<Erasure & { positions?: number[] }>({ entry, words: null });
    const counted = ++this.tally.actions;
    const action = this.hasEveryAction ? counted : (read?.position ?? counted);
    if (!this.hasEveryAction) this.actionHead = line.previous ?? this.actionHead;
    const previous = this.actionHead;
    // The signature of a masked line covers its place in the chain.
    const linked = ((masked && this.isSigned) || actionHash(previous, entry) === hash) && read?.position === action;
    const pin = this.cursors.find(
      ({ checkpoint: { facts } }) => facts.actions.length === action && facts.actions.head !== hash,
    );
    this.actionHead = hash;
    // After a gap, go on counting as the log does, so that one loss is reported once.
    if (read && read.position > action) this.tally.actions = read.position;
    this.maskedWords ||= masked === true;
    if (read?.words_sha256 && words === undefined && this.hasEveryAction) {
      const ofRun = this.wordless.get(read.run_id) ?? [];
      ofRun.push(action);
      this.wordless.set(read.run_id, ofRun);
    }
    if (read?.action === 'words.erase')
      for (const position of read.detail.positions ?? []) this.erasedWords.add(position);
    if (read?.action === 'run.erase' && read.run_id) {
      this.erasures.set(read.run_id, { remains_sha256: read.detail.remains_sha256 });
      this.wordless.delete(read.run_id);
    }

    let problem: string | undefined;
    if (!linked) problem = 'it was changed, or the action before it was removed';
    else if (words !== undefined && !masked && sha256(words) !== read.words_sha256)
      problem = 'its written text was changed';
    else if (masked && !this.vouches(SIGNED_TEXT.action(previous, line), line.signature))
      problem = unvouched('its masked text', line.signature);
    else if (pin)
      problem = `the action log was rewritten, here or earlier, since the checkpoint of ${pin.checkpoint.facts.signed_at}`;
    if (problem) this.report({ action, problem });
    return !problem;
  }

  async addLines(lines: readonly (RunLine | EventLine)[]): Promise<void> {
    for (const line of lines) {
      if (line.type === 'event') this.addEvent(line);
      else {
        this.endRun();
        const pins = this.cursors.length > 0 ? await this.pinsThrough(line.id) : [];
        this.run = { line, length: 0, hash: CHAIN_START, pins, remains: line.erased && createHash('sha256') };
        this.tally.runs++;
      }
    }
  }

  async finish(): Promise<Verification> {
    this.endRun();
    await this.pinsThrough(PAST_ALL_RUNS);
    for (const action of [...this.wordless.values()].flat().filter((position) => !this.erasedWords.has(position)))
      this.report({ action, problem: 'its written text was removed, with no erasure on record' });
    const signed = this.cursors.map(({ checkpoint }) => checkpoint.facts);
    const longer = signed.find(({ actions }) => actions.length > this.tally.actions);
    if (longer && this.hasEveryAction) {
      this.report({
        action: this.tally.actions + 1,
        problem: `it is missing, and was in the checkpoint of ${longer.signed_at}`,
      });
    }
    const unhashed = !this.isSigned && (this.tally.masked > 0 || this.maskedWords);
    return {
      verdict: this.tally.findingCount > 0 ? 'broken' : unhashed ? 'not_checked' : 'intact',
      ...this.tally,
      vouched: this.vouched || undefined,
      checkpoints: signed.map(({ signed_at }) => Date.parse(signed_at)).sort((a, b) => a - b),
      findings: this.findings,
    };
  }

  /** What the checkpoints hold for this run. Any run that they hold before it has gone. */
  private async pinsThrough(id: string): Promise<OpenRun['pins']> {
    const pins: OpenRun['pins'] = [];
    const gone = new Set<string>();
    for (const cursor of this.cursors) {
      const signedAt = cursor.checkpoint.facts.signed_at;
      for (let head = await cursor.take(id); head; head = await cursor.take(id)) {
        if (head.id === id) pins.push({ ...head, signedAt });
        else if (this.complete && !gone.has(head.id)) {
          gone.add(head.id);
          this.report({
            runId: head.id,
            seq: 0,
            problem: `the run is missing, and was in the checkpoint of ${signedAt}`,
          });
        }
      }
    }
    return pins;
  }

  private vouches(text: string, signature = ''): boolean {
    if (!this.isSigned) return true;
    const sound = this.isSigned(text, signature);
    if (sound) this.vouched++;
    return sound;
  }

  private breakRun(run: OpenRun, seq: number, problem: string): void {
    if (!run.broken) this.report({ runId: run.line.id, seq, problem });
    run.broken = true;
  }

  private addEvent(line: EventLine): void {
    const { seq, hash, envelope, masked, signature } = line;
    const { run } = this;
    this.tally.events++;
    if (!run || run.broken) return;
    if (seq !== run.length) this.breakRun(run, run.length, 'the event is missing');
    else if (seq >= run.line.length) this.breakRun(run, seq, 'the event lies past the run’s recorded head');
    else if (masked) {
      run.masked = true;
      if (!this.vouches(SIGNED_TEXT.event(run.line.id, run.hash, line), signature))
        this.breakRun(run, seq, unvouched('the masked event', signature));
    } else if (run.remains) run.remains.update(remainsOf(hash, envelope));
    else if (chainHash(run.hash, run.line.id, seq, envelope) !== hash)
      this.breakRun(run, seq, 'the event does not match its hash');
    run.hash = hash;
    run.length++;
    const pin = run.pins.find(({ length, head }) => length === run.length && head !== hash);
    if (pin) this.breakRun(run, seq, `the run was rewritten, here or earlier, since the checkpoint of ${pin.signedAt}`);
  }

  private endRun(): void {
    const { run } = this;
    this.run = undefined;
    if (!run) return;
    const { line, length } = run;
    if (length < line.length) this.breakRun(run, length, 'the event is missing');
    if (run.hash !== line.head)
      this.breakRun(run, Math.max(0, length - 1), 'the chain does not end at the run’s recorded head');
    const pin = run.pins.find((head) => head.length > length);
    if (pin) this.breakRun(run, length, `the event is missing, and was in the checkpoint of ${pin.signedAt}`);
    if (this.isSigned && !this.isSigned(SIGNED_TEXT.run(line), line.signature ?? ''))
      this.breakRun(
        run,
        Math.max(0, length - 1),
        'the run was rewritten, here or earlier, since the server signed its head',
      );
    if (run.remains && !run.masked && run.remains.digest('hex') !== this.erasures.get(line.id)?.remains_sha256) {
      this.breakRun(run, 0, 'it is marked as erased, and no erasure on record left it so');
    }
    if (run.broken) return;
    if (run.remains) this.tally.erased++;
    if (run.masked) this.tally.masked++;
  }
}
