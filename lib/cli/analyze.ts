/** `analyze`: a run's ranking, edges and keystone. */
import { graphPaths } from '@/lib/api/addresses';
import { reportLines } from '@/lib/domain/runs/graph/report-text';
import { findRunId, get, remoteFromEnvironment } from './remote';
import { printable, writeResult } from './terminal';

export async function analyze(given: string, { json }: { json?: boolean }): Promise<void> {
  const remote = remoteFromEnvironment();
  const report = await get(remote, graphPaths.report(await findRunId(remote, given)));
  await writeResult(json, report, `${reportLines(report).map(printable).join('\n')}\n`);
}
