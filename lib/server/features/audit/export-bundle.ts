/**
 * Writes a bundle. An envelope goes out as the stored text, or else is flagged as masked. A masked line is signed only if
 * its original matches its hash, so that masking can neither hide a change nor cast doubt on a sound line.
 */

import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { NO_MASK } from '@/lib/domain/visibility/masking';
import { sha256 } from '@/lib/json/hash';
import { actionPages, actionsSeen, readEntry } from '@/lib/server/ledger/actions/read-actions';
import { actionHash, CHAIN_START, chainHash } from '@/lib/server/ledger/chain';
import {
  type ActionLine,
  BUNDLE_FORMAT,
  type BundleLine,
  type EventLine,
  MANIFEST_FORMAT,
  type ManifestFacts,
  type RunLine,
  SIGNED_TEXT,
} from '@/lib/server/ledger/integrity/bundle-format';
import { comparedCheckpoints, headsPathOf, readSigned } from '@/lib/server/ledger/integrity/checkpoint-files';
import { findBreak } from '@/lib/server/ledger/integrity/intact';
import { publicKeyPem, signerOf, signStatement } from '@/lib/server/ledger/integrity/signing';
import { storedLogs } from '@/lib/server/ledger/integrity/stored-logs';
import { storeTime } from '@/lib/server/platform/clock';
import { looseTextMask, masksFor, type Reader } from '@/lib/server/visibility/payloads';
import { maskedText } from '@/lib/server/visibility/shown-events';

export interface BundleScope {
  /** In order. Without them, every run. */
  runIds?: string[];
  reveal: boolean;
  /** What was asked for, for the manifest. */
  filter: object;
}

/** 0.1.0 kept a batch's reason, an export's filter and an erasure's reason in the entry itself. */
const WRITTEN_IN_ENTRY = /(?<="(?:reason|filter|why)":)"(?:[^"\\]|\\.)*"/g;

function maskAction(
  sign: (text: string) => string,
  previous: string,
  stored: ActionLine,
  mask: (text: string) => string,
): ActionLine {
  const { entry, words } = stored;
  const shown = { entry: entry.replace(WRITTEN_IN_ENTRY, (text) => mask(text)), words: words && mask(words) };
  if (shown.entry === entry && shown.words === words) return stored;
  const masked: ActionLine = { ...stored, ...shown, masked: true };
  const hasItsWords = words === undefined || sha256(words) === readEntry({ entry, words: null })?.words_sha256;
  const sound = hasItsWords && actionHash(previous, entry) === stored.hash;
  return sound ? { ...masked, signature: sign(SIGNED_TEXT.action(previous, masked)) } : masked;
}

async function* bundleLines(
  reader: Reader,
  auditDir: string,
  { runIds, reveal }: BundleScope,
): AsyncGenerator<BundleLine[]> {
  const masks = async (ids: string[]): ReturnType<typeof masksFor> => (reveal ? () => NO_MASK : masksFor(reader, ids));
  const sign = signerOf(auditDir);
  // A checkpoint names every run, and the action log is about every project.
  const limited = reader.actor.projects && true;
  yield [
    {
      type: 'bundle',
      format: BUNDLE_FORMAT,
      complete: !runIds,
      public_key: publicKeyPem(auditDir),
      signed_lines: true,
      some_actions: limited,
    },
  ];
  for (const path of limited ? [] : comparedCheckpoints(auditDir)) {
    yield [{ type: 'checkpoint', ...readSigned(path) }];
    if (!existsSync(headsPathOf(path))) continue;
    for await (const text of createReadStream(headsPathOf(path), 'utf8')) yield [{ type: 'heads', text }];
  }

  let lastAction = CHAIN_START;
  for await (const page of actionPages(reader.database.db)) {
    const rows = await actionsSeen(reader, page);
    const before = new Map(page.map((row, at) => [row, page[at - 1]?.hash ?? lastAction]));
    lastAction = page.at(-1)?.hash ?? lastAction;
    const maskOf = await masks(rows.flatMap(({ runId, words }) => (runId && words ? runId : [])));
    const maskLoose = reveal ? String : await looseTextMask(reader);
    yield rows.map((row) => {
      const { hash, entry, words, runId } = row;
      const previous = before.get(row) as string;
      const mask = runId && words ? (text: string) => maskOf(runId).text(text) : maskLoose;
      return maskAction(
        sign,
        previous,
        { type: 'action', previous: limited && previous, hash, entry, words: words ?? undefined },
        mask,
      );
    });
  }

  let run: RunLine | undefined;
  let previous = CHAIN_START;
  for await (const lines of storedLogs(reader.database, runIds)) {
    const maskOf = await masks([
      ...(run ? [run.id] : []),
      ...lines.flatMap((line) => (line.type === 'run' ? line.id : [])),
    ]);
    const page: BundleLine[] = [];
    for (const line of lines) {
      if (line.type === 'run') {
        [run, previous] = [line, CHAIN_START];
        page.push({ ...line, signature: sign(SIGNED_TEXT.run(line)) });
      } else if (run) {
        const envelope = maskedText(maskOf(run.id), line.envelope);
        if (envelope === line.envelope) page.push(line);
        else {
          const masked: EventLine = { ...line, envelope, masked: true };
          const sound = run.erased
            ? !(await findBreak(reader.database, run.id))
            : chainHash(previous, run.id, line.seq, line.envelope) === line.hash;
          page.push(sound ? { ...masked, signature: sign(SIGNED_TEXT.event(run.id, previous, masked)) } : masked);
        }
        previous = line.hash;
      }
    }
    yield page;
  }
}

export async function* exportBundle(reader: Reader, auditDir: string, scope: BundleScope): AsyncGenerator<string> {
  const digest = createHash('sha256');
  const counts = { run: 0, event: 0, action: 0, masked: 0 };
  for await (const lines of bundleLines(reader, auditDir, scope)) {
    for (const line of lines) {
      if (line.type === 'run' || line.type === 'event' || line.type === 'action') counts[line.type]++;
      if ('masked' in line && line.masked) counts.masked++;
    }
    const text = lines.map((line) => `${JSON.stringify(line)}\n`).join('');
    digest.update(text);
    yield text;
  }
  const manifest: ManifestFacts = {
    format: MANIFEST_FORMAT,
    exported_at: new Date(storeTime()).toISOString(),
    exported_by: reader.actor.name,
    filter: scope.filter,
    runs: counts.run,
    events: counts.event,
    actions: counts.action,
    masked: counts.masked,
    note: counts.masked > 0 ? 'Lines flagged as masked cannot be hashed again. Each is signed instead.' : undefined,
    sha256: digest.digest('hex'),
  };
  yield `${JSON.stringify({ type: 'manifest', ...signStatement(auditDir, manifest) } satisfies BundleLine)}\n`;
}
