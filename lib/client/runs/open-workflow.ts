import type { RunDetail } from '@/lib/api/runs/runs';

/** Only such a run's page lists the branches that need a person. Its prefetch and the browser both ask this. */
export const isOpenWorkflow = ({ program, parent, state }: RunDetail): boolean =>
  program && !parent && state !== 'closed';
