/** Salvor's hash chain, `salvor.chain.v1`. It covers an envelope's stored bytes, which are never printed again. */
import { sha256 } from '@/lib/json/hash';

export const CHAIN_START = '0'.repeat(64);

export function chainHash(previous: string, runId: string, seq: number, envelope: string): string {
  return sha256(`salvor.chain.v1\n${previous}\n${runId}\n${seq}\n${envelope}`);
}

/** The chain over the action log. */
export function actionHash(previous: string, entry: string): string {
  return sha256(`${previous}\n${entry}`);
}
