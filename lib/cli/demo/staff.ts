/** What people did in the demo's past, through the console's own API. They are the users whom a visitor can sign in as. */
import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import type { CaseView } from '@/lib/api/cases/case-answers';
import type { NoteBody, ResolveBody } from '@/lib/api/cases/case-requests';
import { api, at } from '@/lib/api/client';
import { ask, send } from '@/lib/cli/remote';
import type { UserRole } from '@/lib/domain/access/roles';
import type { Place } from '@/lib/server/ledger/place';
import { SECOND } from './calendar';
import { between } from './chance';
import type { Stage } from './stage';

const CASE = api.runs[':id'].cases[':seq'];

type Decision = Pick<ResolveBody, 'verdict' | 'evidence'> & { output?: object };

export class Person {
  private constructor(
    private readonly url: string,
    private readonly cookie: string,
  ) {}

  static async signIn(url: string, role: UserRole): Promise<Person> {
    const body = JSON.stringify({ role });
    const answer = await send({ url, token: '' }, at(api['sign-in'].demo), body, { authorization: '' });
    await text(answer);
    return new Person(url, (answer.headers['set-cookie'] ?? []).map((cookie) => cookie.split(';')[0]).join('; '));
  }

  /** POSTs `body` if there is one, and otherwise GETs. */
  ask(path: string, body?: object): Promise<string> {
    const { url, cookie } = this;
    return ask({ url, token: '' }, path, body && JSON.stringify(body), { authorization: '', cookie });
  }

  async #read({ runId: id, seq }: Place): Promise<CaseView> {
    return JSON.parse(await this.ask(at(CASE, { id, seq })));
  }

  async #act(
    place: Place,
    action: 'resolve' | 'approve' | 'notes',
    bodyFor: (seen: CaseView) => object,
  ): Promise<void> {
    const body = { requestId: randomUUID(), ...bodyFor(await this.#read(place)) };
    await this.ask(at(CASE[action], { id: place.runId, seq: place.seq }), body);
  }

  /** If the provider has answered, the decision rests on that. */
  decide(place: Place, { output, ...decision }: Decision): Promise<void> {
    return this.#act(place, 'resolve', ({ headHash, seen, lookup }) => ({
      ...decision,
      expectedHead: headHash,
      seen,
      answer: lookup?.answer?.id,
      output: output && JSON.stringify(output),
    }));
  }

  approve(place: Place): Promise<void> {
    return this.#act(place, 'approve', ({ proposal }) => ({ proposalId: proposal?.id }));
  }

  write(place: Place, kind: NoteBody['kind'], words: string): Promise<void> {
    return this.#act(place, 'notes', () => ({ kind, text: words }));
  }
}

/** Signs in, and takes a minute or two to read the case. */
export async function* arrives({ agents }: Stage, role: UserRole): AsyncGenerator<number, Person> {
  const person = await Person.signIn(agents.url, role);
  yield between(45, 140) * SECOND;
  return person;
}
