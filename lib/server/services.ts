/** The long-lived parts of one server. Routes, commands and queries take what they need from here. */
import type { Config } from './config';
import { type Database, openDatabase } from './db/database';
import { createJobs, type Jobs } from './jobs/jobs';
import { createLog, type Log } from './log';

export interface Services {
  config: Config;
  log: Log;
  database: Database;
  jobs: Jobs;
  close(): Promise<void>;
}

export async function openServices(config: Config): Promise<Services> {
  const log = createLog(config.logLevel);
  const database = await openDatabase(config);
  const jobs = createJobs(log);

  return {
    config,
    log,
    database,
    jobs,
    async close() {
      await jobs.stop();
      await database.close();
    },
  };
}
