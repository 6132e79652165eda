/** Keys of Postgres advisory locks, listed together so that no two purposes share one. */
export const ADVISORY_LOCKS = {
  migrations: 0x4444_0001,
  actions: 0x4444_0002,
  access: 0x4444_0003,
  declarations: 0x4444_0010,
  retention: 0x4444_0020,
  /** With the hash of a tool's name as the second key. */
  limits: 0x4444_0030,
} as const;
