/** What bears on a decision about a case, each in a sentence. They are made from its view, and so hold nothing that is masked. */
import type { CaseView, Decision, Ending, Proposal } from '@/lib/api/cases/case-answers';
import type { WriteDescription } from '@/lib/api/cases/write-description';
import { statementRowWords } from '@/lib/api/statements/statement-words';
import { NOTE_WORDS, VERDICT_WORDS } from '@/lib/domain/cases/casework';
import type { Circumstance } from '@/lib/domain/cases/circumstances';
import { STANDING_WORDS } from '@/lib/domain/runs/write-standing';
import { clip } from '@/lib/json/clip';
import { sha256 } from '@/lib/json/hash';
import { placeKey } from '@/lib/server/ledger/place';

type Shown = Omit<CaseView, 'circumstances' | 'seen'>;

const LONGEST_QUOTE = 300;
const quoted = (text: string): string => `“${clip(text, LONGEST_QUOTE)}”`;

function one(facts: unknown[], text: string, more?: Partial<Circumstance>): Circumstance {
  return { id: sha256(JSON.stringify(facts)).slice(0, 10), kind: 'other', text, ...more };
}

export function requestWords({ by, verdict, output, evidence }: Omit<Proposal, 'id' | 'at'>): string {
  const value = verdict === 'went_through' || verdict === 'by_hand' ? `, as ${clip(output.text, LONGEST_QUOTE)}` : '';
  return `${by.name} has asked for approval of: ${VERDICT_WORDS[verdict]}${value}${evidence ? ` (${quoted(evidence)})` : ''}.`;
}

export function decisionWords({ by, approver, verdict }: Pick<Decision, 'by' | 'approver' | 'verdict'>): string {
  const who = approver ? `${by.name}, with the approval of ${approver.name},` : by.name;
  return verdict === 'send'
    ? `${who} has already let this write be sent.`
    : `${who} has already settled this: ${VERDICT_WORDS[verdict]}.`;
}

export function endingWords({ how, by, reason }: Ending): string {
  return `${by ? `${by} has ${how} the run` : `The run has been ${how}`}${reason ? `: ${quoted(reason)}` : '.'}`;
}

function* ofOtherWrite(write: WriteDescription, kind: Circumstance['kind']): Generator<Circumstance> {
  const { correction, summary } = write;
  if (!correction) return;
  const text = `${correction.by.name} corrected the record of ${summary}: ${quoted(correction.text)}`;
  yield one(['note', correction.id], text, { kind, by: correction.by.person });
}

function* ofOtherWrites({ hold, sameSubject, receipt }: Shown): Generator<Circumstance> {
  if (receipt) return;
  const like = hold?.waiting || hold?.released ? hold.resembles : undefined;
  const line = ({ summary, runName, standing }: WriteDescription): string =>
    `${summary} on ${runName}, ${STANDING_WORDS[standing]}.`;
  if (like) {
    yield one(['resembles', placeKey(like), like.outcome], `The write that it resembles is now ${line(like)}`);
    yield* ofOtherWrite(like, 'correction');
  }
  for (const other of sameSubject.filter((write) => !like || placeKey(write) !== placeKey(like))) {
    // Settling one of two such writes changes nothing for the other, and a busy subject with no money at stake stops nobody.
    if (other.money) yield one(['subject', placeKey(other)], `There is another write like it: ${line(other)}`);
    yield* ofOtherWrite(other, 'other');
  }
}

function* ofAgent({ reports, open, write }: Shown, resends: number): Generator<Circumstance> {
  for (const { at, error, output } of reports) {
    yield error === undefined
      ? one(['report', at], `The agent says that it went through: ${clip(output.text, LONGEST_QUOTE)}.`, {
          kind: 'claim',
        })
      : one(['report', at], `The agent met an error: ${quoted(error)}`);
  }
  // Neither a first sending after a hold nor a later one moves the log.
  if (open && write?.outcome === 'unknown')
    yield one(['sent', resends], `The agent has sent the write${resends > 0 ? ' again' : ''}.`);
}

/** Silence from the provider changes nothing. A record of any kind but a failed one speaks against "it did not happen". */
function* ofProvider({ lookup: { answer, records } = {}, open }: Shown): Generator<Circumstance> {
  if (!open || !answer || (!records && answer.finding !== 'not_found')) return;
  yield one(['provider', answer.id], answer.why, { kind: answer.finding === 'not_found' ? 'other' : 'claim' });
}

function* ofStatements({ statementRows, open }: Shown): Generator<Circumstance> {
  for (const row of open ? statementRows : [])
    yield one(['statement', row.finding], statementRowWords(row), {
      kind: row.payment && !row.suggestion ? 'claim' : 'other',
    });
}

function* ofPeople({ proposal, notes, hold, receipt, ending }: Shown): Generator<Circumstance> {
  for (const { id, by, kind, text } of notes)
    yield one(['note', id], `${by.name} ${NOTE_WORDS[kind]}: ${quoted(text)}`, { by: by.person });
  if (proposal)
    yield one(['request', proposal.id], requestWords(proposal), { kind: 'request', by: proposal.by.person });
  for (const decision of [hold?.release, receipt?.decision]) {
    if (decision)
      yield one(['decision', decision.verdict], decisionWords(decision), {
        by: (decision.approver ?? decision.by).person,
      });
  }
  if (receipt && !receipt.decision) yield one(['result'], 'Its result has been recorded.');
  if (ending && !receipt) yield one(['ending'], endingWords(ending));
}

/** `resends` is how often the agent has been told to send the open write again. */
export function circumstancesOf(view: Shown, resends: number): Circumstance[] {
  return [
    ...ofPeople(view),
    ...ofAgent(view, resends),
    ...ofProvider(view),
    ...ofStatements(view),
    ...ofOtherWrites(view),
  ];
}
