/** The tables whose rows would let whoever reads a backup act in someone's name. Other credentials are stored as hashes. */
import { getTableName } from 'drizzle-orm';
import { secrets, sessions } from '@/lib/server/features/access/tables';
import { deliveries, endpoints, outages } from '@/lib/server/features/alerts/tables';

/** Never in a backup, and never restored from an older one that has them. A new secret is made at the first start. */
export const SESSION_TABLES: string[] = [sessions, secrets].map(getTableName);

/** An endpoint's address and secret can post to a chat or page someone. They go only where the signing key does. */
export const ALERT_TABLES: string[] = [endpoints, deliveries, outages].map(getTableName);
