/** People and their credentials. The first three tables have the shape that better-auth expects. */
import {
  boolean,
  doublePrecision,
  index,
  integer,
  pgTable,
  primaryKey,
  text,
  timestamp,
  uuid,
} from 'drizzle-orm/pg-core';
import type { LinkKind } from '@/lib/api/access/access';
import type { Role, UserRole } from '@/lib/domain/access/roles';

const stamps = {
  createdAt: timestamp('created_at', { withTimezone: true }).notNull().defaultNow(),
  updatedAt: timestamp('updated_at', { withTimezone: true }).notNull().defaultNow(),
};

/** Never deleted, because the audit log names them. */
export const users = pgTable('users', {
  id: uuid('id').primaryKey().defaultRandom(),
  name: text('name').notNull(),
  email: text('email').notNull().unique(),
  emailVerified: boolean('email_verified').notNull().default(false),
  image: text('image'),
  role: text('role').$type<UserRole>().notNull(),
  disabled: boolean('disabled').notNull().default(false),
  /** The only projects that they see. Null if they see them all. */
  projects: text('projects').array(),
  lastSignInAt: doublePrecision('last_sign_in_at'),
  ...stamps,
});

const owned = {
  id: uuid('id').primaryKey().defaultRandom(),
  userId: uuid('user_id')
    .notNull()
    .references(() => users.id),
};

export const sessions = pgTable(
  'sessions',
  {
    ...owned,
    token: text('token').notNull().unique(),
    expiresAt: timestamp('expires_at', { withTimezone: true }).notNull(),
    ipAddress: text('ip_address'),
    userAgent: text('user_agent'),
    ...stamps,
  },
  (table) => [index('sessions_by_user').on(table.userId)],
);

/** A way to sign in. A password's `providerId` is `credential`. */
export const accounts = pgTable(
  'accounts',
  {
    ...owned,
    accountId: text('account_id').notNull(),
    providerId: text('provider_id').notNull(),
    password: text('password'),
    ...stamps,
  },
  (table) => [index('accounts_by_user').on(table.userId)],
);

/** One-time links. A row is deleted when its link is used or withdrawn. */
export const links = pgTable('links', {
  id: uuid('id').primaryKey().defaultRandom(),
  hash: text('hash').notNull().unique(),
  kind: text('kind').$type<LinkKind>().notNull(),
  email: text('email'),
  role: text('role').$type<UserRole>(),
  /** What an invitation limits its person to. */
  projects: text('projects').array(),
  /** `Actor.person` of whoever issued it. */
  person: text('person').notNull(),
  expiresAt: doublePrecision('expires_at').notNull(),
});

export const tokens = pgTable('tokens', {
  id: uuid('id').primaryKey(),
  hash: text('hash').notNull().unique(),
  hint: text('hint').notNull(),
  name: text('name').notNull(),
  role: text('role').$type<Role>().notNull(),
  /** An agent's token always has one. Any other without one sees what its person sees. */
  project: text('project'),
  /** The token's `Actor.person`. */
  person: text('person').notNull(),
  issuedBy: text('issued_by').notNull(),
  createdAt: doublePrecision('created_at').notNull(),
  lastUsedAt: doublePrecision('last_used_at'),
  revokedAt: doublePrecision('revoked_at'),
});

/** Password checks since the last right one, for one email from one address. */
export const passwordTries = pgTable(
  'password_tries',
  {
    email: text('email').notNull(),
    address: text('address').notNull(),
    count: integer('count').notNull(),
    expiresAt: doublePrecision('expires_at').notNull(),
  },
  (table) => [primaryKey({ columns: [table.email, table.address] })],
);

/** Values made once and shared by every server on this database. */
export const secrets = pgTable('secrets', {
  name: text('name').primaryKey(),
  value: text('value').notNull(),
});
