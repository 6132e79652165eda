/** The long-lived parts of one server. Routes, commands and queries take what they need from here. */
import { ADMIN_TOKEN_ACTOR, MACHINE_ACTOR } from './auth/actors';
import { newSecret } from './auth/secret';
import { openSessions, type Sessions } from './auth/sessions';
import { createTokenCheck, type TokenCheck } from './auth/token-check';
import type { Config } from './config';
import { type Database, openDatabase } from './db/database';
import { UPKEEP_INTERVAL_MS, upkeep } from './db/embedded/upkeep';
import { createJobs, type Jobs } from './jobs/jobs';
import { createLog, type Log } from './log';

export interface Services {
  config: Config;
  log: Log;
  sessions: Sessions;
  tokens: TokenCheck;
  /** An admin token for commands on this machine. It dies with the process. */
  machineToken: string;
  database: Database;
  jobs: Jobs;
  close(): Promise<void>;
}

export async function openServices(config: Config): Promise<Services> {
  const log = createLog(config.logLevel);
  const machineToken = newSecret();
  const database = await openDatabase(config);
  const jobs = createJobs(log);
  if (database.engine === 'embedded') jobs.every('database upkeep', UPKEEP_INTERVAL_MS, () => upkeep(database));

  return {
    config,
    log,
    sessions: await openSessions(database.db, config),
    tokens: createTokenCheck(database, jobs, [
      [machineToken, MACHINE_ACTOR],
      [config.adminToken, ADMIN_TOKEN_ACTOR],
    ]),
    machineToken,
    database,
    jobs,
    async close() {
      await jobs.stop();
      await database.close();
    },
  };
}
