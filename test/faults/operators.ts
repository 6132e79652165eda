/** Two people on call, who race for every parked or held write. Each looks at the provider's books, and says what is there. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { paid } from '@/test/payments';
import { isFor } from './provider';

/** Between seeing that nothing is running a write, and looking for it at the provider. */
const LOOKING_MS = 300;

export function startOperators(url: string, people, provider, witness) {
  let working = true;

  /** Sends the same request until it is answered, as a person does who sees "Not sent". */
  async function ask({ headers }, path, body?) {
    while (working) {
      try {
        const response = await fetch(url + path, {
          method: body ? 'POST' : 'GET',
          headers,
          body: JSON.stringify(body),
        });
        if (response.status < 500 && response.status !== 429) return response.ok ? await response.json() : undefined;
        await response.text();
      } catch {}
      await sleep(200);
    }
  }

  const askedIn = ({ write }) => ({ ...JSON.parse(write.input.text), tool: write.tool });

  function verdictOnParked(view) {
    const payment = provider.payments.find(isFor(askedIn(view)));
    const output = payment && JSON.stringify(paid(JSON.parse(view.write.input.text), payment.receipt));
    if (output) return { output };
    // An untrusted tool's word that it was declined is not taken either, and trying again would get the same answer.
    return { verdict: provider.declines.some(isFor(askedIn(view))) ? 'did_not_happen' : 'try_again' };
  }

  /** Undefined while the write that it resembles is for the same request, and has yet to be settled. */
  async function verdictOnHeld(person, view) {
    const { runId, seq } = view.hold.resembles;
    const earlier = await ask(person, `/api/runs/${runId}/cases/${seq}`);
    if (!earlier) return undefined;
    const isThisRequest = isFor(askedIn(view));
    const resembles = `${runId}/${seq}`;
    if (isThisRequest(askedIn(earlier)) && earlier.open) return undefined;
    if (!provider.payments.some(isThisRequest)) return { verdict: 'send', resembles };
    return { verdict: isThisRequest(askedIn(earlier)) ? 'same' : 'refuse', resembles };
  }

  async function settle(person, { runId, seq }) {
    const path = `/api/runs/${runId}/cases/${seq}`;
    const view = await ask(person, path);
    if (!view?.open || view.driverAlive || view.hold?.released) return;
    await sleep(LOOKING_MS);
    const found = view.hold?.waiting ? await verdictOnHeld(person, view) : verdictOnParked(view);
    if (!found) return;
    const requestId = randomUUID();
    const after = await ask(person, `${path}/resolve`, {
      ...found,
      requestId,
      expectedHead: view.headHash,
      seen: view.seen,
      evidence: 'the provider',
    });
    // A colleague's request that says something else has to be turned down before this one can be made.
    if (!after && view.proposal)
      await ask(person, `${path}/reject`, {
        proposalId: view.proposal.id,
        seen: view.seen,
        reason: 'I found otherwise',
      });
    const sent = found.verdict === 'send';
    const { by, approver } = (sent ? after?.hold?.release : after?.receipt?.decision) ?? {};
    if ((approver ?? by)?.person === person.id) witness.resolves.push({ run: runId, seq, requestId, sent });
    if (after?.proposal) witness.alertsOwed.add(`run.approval_needed ${runId} ${seq}`);
  }

  async function work(person) {
    const inHand = new Map();
    for (; working; await sleep(250)) {
      for (const { group, items } of (await ask(person, '/api/inbox'))?.groups ?? []) {
        for (const item of ['parked', 'held', 'approval'].includes(group) ? items : []) {
          const place = `${item.runId} ${item.seq}`;
          if (group !== 'approval') witness.alertsOwed.add(`run.parked ${place}`);
          if (inHand.has(place) || item.proposedBy?.person === person.id) continue;
          inHand.set(
            place,
            settle(person, item).finally(() => inHand.delete(place)),
          );
        }
      }
    }
    await Promise.all(inHand.values());
  }

  const done = Promise.all(people.map(work));
  return () => {
    working = false;
    return done;
  };
}
