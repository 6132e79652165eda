/** A report as lines for a terminal. */
import { percent } from './caveats';
import type { Report } from './report';
import type { Row } from './shapes';

const named = ({ idx, agent }: Row): string => `step ${idx} (${agent})`;

export function reportLines(report: Report): string[] {
  const { n, coverage, steps, keystone, topToolCall } = report;
  const rows = report.ranking.map(({ idx, agent, kind, score }) => {
    const { status, seq, branch } = steps[idx] as Report['steps'][number];
    const facts = [kind, `seq ${seq}${branch ? ` of ${branch}` : ''}`, ...(status === 'ok' ? [] : [status])];
    return `  ${score?.toFixed(3) ?? 'withheld'}  step ${idx}  ${agent} (${facts.join(', ')})`;
  });
  const edges = report.edges.map(({ consumer, source, grade, evidence }) => {
    const relations = new Set(evidence.map(({ relation }) => relation));
    return `  ${steps[consumer]?.agent} -> ${steps[source]?.agent} (${[grade, ...relations].join(', ')})  steps ${consumer} -> ${source}`;
  });
  return [
    `${report.state}, ${report.completeness}: steps ${n}, edges ${coverage.edges}, observed ${percent(coverage.observedFraction)}, rho ${coverage.rho.toFixed(3)}`,
    ...(n > 0 ? ['', keystone ? 'Ranking' : 'Steps', ...rows] : []),
    ...(edges.length > 0 ? ['', 'Edges (a step -> what it rests on)', ...edges] : []),
    '',
    keystone ? `Keystone: ${named(keystone)}` : 'Keystone: withheld',
    ...(topToolCall ? [`Highest-ranked tool call: ${named(topToolCall)}`] : []),
    '',
    ...report.notes,
  ];
}
