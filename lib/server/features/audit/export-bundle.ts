/** Writes a bundle. An envelope goes out as the stored text, or else is flagged as masked. */
import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { NO_MASK } from '@/lib/domain/visibility/masking';
import { actionPages } from '@/lib/server/ledger/actions/read-actions';
import {
  BUNDLE_FORMAT,
  type BundleLine,
  MANIFEST_FORMAT,
  type ManifestFacts,
} from '@/lib/server/ledger/integrity/bundle-format';
import { comparedCheckpoints, headsPathOf, readSigned } from '@/lib/server/ledger/integrity/checkpoint-files';
import { publicKeyPem, signStatement } from '@/lib/server/ledger/integrity/signing';
import { storedLogs } from '@/lib/server/ledger/integrity/stored-logs';
import { masksFor, type Reader } from '@/lib/server/visibility/payloads';
import { maskedText } from '@/lib/server/visibility/shown-events';

export interface BundleScope {
  /** In order. Without them, every run. */
  runIds?: string[];
  reveal: boolean;
  /** What was asked for, for the manifest. */
  filter: object;
}

async function* bundleLines(
  reader: Reader,
  auditDir: string,
  { runIds, reveal }: BundleScope,
): AsyncGenerator<BundleLine[]> {
  const masks = async (ids: string[]): ReturnType<typeof masksFor> => (reveal ? () => NO_MASK : masksFor(reader, ids));
  yield [{ type: 'bundle', format: BUNDLE_FORMAT, complete: !runIds, public_key: publicKeyPem(auditDir) }];
  for (const path of comparedCheckpoints(auditDir)) {
    yield [{ type: 'checkpoint', ...readSigned(path) }];
    if (!existsSync(headsPathOf(path))) continue;
    for await (const text of createReadStream(headsPathOf(path), 'utf8')) yield [{ type: 'heads', text }];
  }

  for await (const rows of actionPages(reader.database.db)) {
    const maskOf = await masks(rows.flatMap(({ runId, words }) => (runId && words ? runId : [])));
    yield rows.map(({ hash, entry, words, runId }) => {
      const shown = words && runId ? maskOf(runId).text(words) : words;
      return { type: 'action', hash, entry, words: shown ?? undefined, masked: shown !== words || undefined };
    });
  }

  let runId: string | undefined;
  for await (const lines of storedLogs(reader.database, runIds)) {
    const maskOf = await masks([
      ...(runId ? [runId] : []),
      ...lines.flatMap((line) => (line.type === 'run' ? line.id : [])),
    ]);
    yield lines.map((line) => {
      if (line.type === 'run') runId = line.id;
      if (line.type === 'run' || !runId) return line;
      const envelope = maskedText(maskOf(runId), line.envelope);
      return envelope === line.envelope ? line : { ...line, envelope, masked: true };
    });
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
    exported_at: new Date().toISOString(),
    exported_by: reader.actor.name,
    filter: scope.filter,
    runs: counts.run,
    events: counts.event,
    actions: counts.action,
    masked: counts.masked,
    note: counts.masked > 0 ? 'Lines flagged as masked cannot be hashed again.' : undefined,
    sha256: digest.digest('hex'),
  };
  yield `${JSON.stringify({ type: 'manifest', ...signStatement(auditDir, manifest) } satisfies BundleLine)}\n`;
}
