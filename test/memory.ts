import { readFileSync } from 'node:fs';

/** A process's resident size in MB: as it is now, or with `VmHWM` the most that it has been. */
export const residentMb = (pid: number, measure: 'VmRSS' | 'VmHWM' = 'VmRSS') =>
  Number(new RegExp(`${measure}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
