/** Checks a bundle with no server and no database. */
import { createHash } from 'node:crypto';
import { appendFile, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Finding, Verification } from '@/lib/api/audit/audit-answers';
import { Refusal } from '@/lib/domain/refusal';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { MANIFEST_FORMAT, type ManifestFacts, readBundle } from '@/lib/server/ledger/integrity/bundle-format';
import { headsPathOf } from '@/lib/server/ledger/integrity/checkpoint-files';
import { checkerOf, keyFingerprint, openStatement } from '@/lib/server/ledger/integrity/signing';
import { Verifier } from '@/lib/server/ledger/integrity/verifier';

/** What the auditor holds themselves. With no key, the bundle's own is used, which anyone could have replaced. */
export interface Trusted {
  publicKey?: string;
  checkpoints?: string[];
}

const isSameKey = (a: string, b: string): boolean =>
  unlessThrown(() => keyFingerprint(a) === keyFingerprint(b)) === true;

export async function verifyBundle(
  path: string,
  trusted: Trusted,
  onFinding?: (finding: Finding) => void,
): Promise<Verification & { publicKey: string; complete: boolean }> {
  const verifier = new Verifier(onFinding);
  const digest = createHash('sha256');
  // Heads are put back in files, to be read in step with the runs.
  const scratch = await mkdtemp(join(tmpdir(), 'drydock-verify-'));
  const waiting = [...(trusted.checkpoints ?? [])];
  let [number, sealedAt] = [0, 0];
  let publicKey: string | undefined;
  let unpacked = join(scratch, 'none.json');

  try {
    for await (const lines of readBundle(path)) {
      for (const { source, line } of lines) {
        number++;
        if (publicKey === undefined) {
          if (line?.type !== 'bundle') throw new Refusal('bad_request', 'The file is not a Drydock bundle.');
          publicKey = trusted.publicKey ?? line.public_key;
          verifier.complete = line.complete;
          verifier.hasEveryAction = !line.some_actions;
          // Under another key every signature would fail, and the manifest says that once.
          if (line.signed_lines && isSameKey(publicKey, line.public_key)) verifier.isSigned = checkerOf(publicKey);
        } else if (line?.type === 'checkpoint') {
          unpacked = join(scratch, `at-line-${number}.json`);
          await writeFile(unpacked, source);
          await writeFile(headsPathOf(unpacked), '');
          waiting.push(unpacked);
        } else if (line?.type === 'heads') await appendFile(headsPathOf(unpacked), line.text);
        else {
          for (const checkpoint of waiting.splice(0)) await verifier.addCheckpoint(checkpoint, publicKey);
          if (line?.type === 'action') verifier.addAction(line);
          else if (line?.type === 'run' || line?.type === 'event') await verifier.addLines([line]);
          else if (line?.type === 'manifest') {
            sealedAt = number;
            const facts = openStatement<ManifestFacts>(publicKey, line, MANIFEST_FORMAT);
            if (!facts) verifier.report({ problem: 'the manifest was not signed by this key' });
            else if (facts.sha256 !== digest.copy().digest('hex'))
              verifier.report({ problem: 'the bundle was changed after it was exported' });
          } else verifier.report({ problem: `line ${number} is not a line of a bundle` });
        }
        digest.update(source).update('\n');
      }
    }
    if (publicKey === undefined) throw new Refusal('bad_request', 'The file is empty.');
    if (sealedAt !== number)
      verifier.report({ problem: 'the bundle does not end with its manifest, so it was cut short or added to' });
    return { ...(await verifier.finish()), publicKey, complete: verifier.complete };
  } finally {
    await rm(scratch, { recursive: true });
  }
}
