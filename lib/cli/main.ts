#!/usr/bin/env node
/** The `drydock` command. Each verb's code is imported only when it runs, so that the quick ones start quickly. */
import { Command, Option } from 'commander';
import { ROLES, USER_ROLES } from '@/lib/domain/access/roles';
import { RUN_STATES } from '@/lib/domain/driving/causes';
import { LIMITS } from '@/lib/domain/limits';
import { isRefusal } from '@/lib/domain/refusal';
import { DEFAULT_URL } from '@/lib/sdk/http';
import { Mistyped } from './arguments';
import { NoServer } from './remote';

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** As Salvor's: 1 when the command ran and failed, and 2 when it was mistyped or has no store to work on. */
const EXIT = { failed: 1, notRun: 2, needsApproval: 3 };

const AUDIT_DIR = [
  '--audit-dir <dir>',
  'folder of the signing key and the checkpoints (default: in the data folder)',
] as const;

const program = new Command('drydock')
  .description('Inspect and reconcile durable AI-agent runs.')
  .exitOverride(({ exitCode }) => process.exit(exitCode && EXIT.notRun));

program
  .command('serve')
  .description('run the server and the console')
  .option('--host <host>', 'address to listen on (default: 127.0.0.1)')
  .option('--port <port>', 'port to listen on (default: 8080)')
  .option('--data <dir>', 'folder of the embedded database, unless DATABASE_URL is set (default: .drydock)')
  .option('--tools <dir-or-file>', 'tool declarations in TOML; may be repeated', collect)
  .option('--lease-ttl <seconds>', 'how long a silent driver keeps its run (default: 60)')
  .option('--retry-window <seconds>', 'how long a retried turn is given copies of its earlier writes (default: 86400)')
  .option('--overdue-after <seconds>', 'how long a case may wait before an overdue alert (default: 900)')
  .option(...AUDIT_DIR)
  .option('--checkpoint-every <seconds>', 'how often to sign a checkpoint, or 0 for never (default: 86400)')
  .option('--public-url <url>', 'the address people open, when the server is behind a proxy; it may have a path')
  .option('--trust-proxy <address>', 'believe X-Forwarded-For from this address or range; may be repeated', collect)
  .option('--rate-limit <requests>', `requests a second for one token or person (default: ${LIMITS.requestsPerSecond})`)
  .option('--oidc-issuer <url>', 'single sign-on: the provider; the secret goes in DRYDOCK_OIDC_CLIENT_SECRET')
  .option('--oidc-client-id <id>', 'the client that is registered there')
  .option('--oidc-role <role=group>', 'give this role to the members of a group; may be repeated', collect)
  .option(
    '--oidc-project <project=group>',
    'limit people to their groups’ projects, or * for all; may be repeated',
    collect,
  )
  .option('--oidc-name <name>', 'what the sign-in page calls the provider')
  .option(
    '--oidc-groups-claim <claims>',
    'the claims that list a person’s groups, with commas between (default: groups)',
  )
  .option('--oidc-scopes <scopes>', 'default: openid email profile, and groups if the provider offers it')
  .option('--oidc-allow-unverified-email', 'let an address that the provider has not verified name a new account')
  .action(async (flags) => (await import('./serve')).serve(flags));

program
  .command('demo')
  .description('try the console on a throwaway store, filled by running the examples')
  .option('--port <port>', 'port to listen on (default: 8080)')
  .option('--import <file>', 'show the runs of this Salvor store or history instead')
  .option('--tools <dir-or-file>', 'with --import: the tool declarations of those runs', collect)
  .action(async (flags) => (await import('./demo/demo')).demo(flags));

program
  .command('run')
  .description('run the agent that an agent file describes')
  .requiredOption('--agent <file>', 'the agent, in TOML')
  .requiredOption('--input <json>', 'its task, or @file')
  .action(async (flags) => (await import('./agent')).run(flags));

program
  .command('resume <id>')
  .description('replay an agent’s run, and go on with it')
  .requiredOption('--agent <file>', 'the agent that began it')
  .option('--input <json>', 'the answer to a suspension or a budget’s extension, or @file')
  .action(async (id, flags) => (await import('./agent')).resume(id, flags));

const readCommand = (usage: string, description: string): Command =>
  program.command(usage).description(description).option('--json', 'print JSON');

readCommand('list', 'list runs, newest activity first, 50 at a time')
  .addOption(new Option('--state <state>', 'only runs in this state').choices(RUN_STATES))
  .option('-q, --search <text>', 'only runs with this name, id or text; exact matches come first')
  .option('--project <name>', 'only runs of this project')
  .option('--tool <name>', 'only runs that called this tool')
  .option('--agent <name>', 'only runs of this agent')
  .option('--label <key=value>', 'only runs with this label')
  .option('--from <time>', 'only runs whose last event is from this date or RFC 3339 time')
  .option('--to <time>', 'only runs whose last event is before this one')
  .option('--idle <length>', 'only runs with no event for this long, such as 6h or 14d')
  .option('--cursor <cursor>', 'go on from an earlier list')
  .action(async (flags) => (await import('./list')).list(flags));
readCommand('history <id>', 'print a run’s events; <id> is a run id, the start of one, or a thread id').action(
  async (id, flags) => (await import('./inspect')).history(id, flags),
);
readCommand('replay <id>', 'print the state that a run’s events add up to')
  .option('--dry-run', 'changes nothing: a replay never runs a call')
  .action(async (id, flags) => (await import('./inspect')).replay(id, flags));
readCommand('analyze <id>', 'rank a run’s steps by how many others rest on them').action(async (id, flags) =>
  (await import('./analyze')).analyze(id, flags),
);

const TAKE_OVER = ['--take-over', 'go ahead although an agent holds the run, and take its lease away'] as const;
const REASON = ['--reason <text>', 'why, for the audit log'] as const;

readCommand('fork <id>', 'start a new run from a step of a workflow or a loop')
  .requiredOption('--seq <seq>', 'the step, which runs again unless it is given a result')
  .option('--result <json>', 'the result that the step is to have had, or @file')
  .option('--acknowledge <write>', 'a write that may run again; one for each', collect)
  .option('--abandon', 'abandon the run, which must be done to fork one that is still open')
  .option('--reason <text>', 'why')
  .option('--dry-run', 'only list the writes that would run again')
  .action(async (id, flags) => (await import('./fork')).fork(id, flags));
readCommand('resolve <id>', 'record how a run’s open call ended, or decide about a held write')
  .option('--output <json>', 'the call’s result, or @file')
  .option('--by-hand', 'it had not gone through, and you made it yourself')
  .option('--did-not-happen', 'record it as failed')
  .option('--try-again', 'it did not happen: let an agent on the SDK make it once more')
  .option('--same', 'a held write is the same as the earlier one: give the agent that result')
  .option('--send', 'a held write is a new one: let the agent make it')
  .option('--refuse', 'a held write must not be made: the agent is told so, with your --evidence')
  .option('--evidence <text>', 'where you looked, or why')
  .option('--seq <seq>', 'refuse unless the open call is at this position')
  .option('--seen <code>', 'go ahead despite what a refusal told you, with the code that it gave')
  .option('--override-reason <text>', 'why no second person can approve')
  .option(...TAKE_OVER)
  .action(async (id, flags) => (await import('./settle')).resolve(id, flags));
readCommand('finish <id>', 'close a thread that has answered')
  .option('--output <json>', 'the final output, or @file (default: the model’s last reply)')
  .option(...REASON)
  .action(async (id, flags) => (await import('./settle')).finish(id, flags));
readCommand('abandon <id>', 'close a run, whatever state it is in')
  .option(...REASON)
  .option(...TAKE_OVER)
  .action(async (id, flags) => (await import('./settle')).abandon(id, flags));

readCommand('import <file>', 'add the runs of a Salvor store, a history, JSON Lines or a bundle')
  .option('--project <name>', 'the project of the new runs (default: the token’s own, or default)')
  .option('--anchor <file>', 'also check them against this Salvor anchor')
  .action(async (file, flags) => (await import('./import')).importFile(file, flags));
readCommand('reconcile <file>', 'compare a provider’s statement, in CSV or XLSX, with a tool’s writes')
  .requiredOption('--tool <name>', 'the tool whose payments it lists')
  .option('--from <date>', 'the period’s first day (default: that of the first payment)')
  .option('--to <date>', 'the period’s last day (default: that of the last payment)')
  .option('--zone <zone>', 'the time zone of those days, and of times that name none (default: UTC)')
  .option(
    '--map <field=column>',
    'the column of id, amount, currency, time, reference or kind; may be repeated',
    collect,
  )
  .option('--kind <value>', 'compare only the rows with this in their kind column (default: a known report’s refunds)')
  .option('--decimal <mark>', 'point or comma, if the amounts do not show which')
  .option('--dates <order>', 'dmy or mdy, if the dates do not show which')
  .option('--payments <sign>', 'positive, negative or both, if the amounts have both signs')
  .option('--sheet <name>', 'the sheet to read, if several hold payments')
  .option('--project <name>', 'compare only this project’s writes')
  .action(async (file, flags) => (await import('./reconcile')).reconcile(file, flags));
program
  .command('export')
  .description('write a bundle or another file for an auditor')
  .addOption(
    new Option('--format <format>')
      .choices(['bundle', 'register', 'writes', 'actions', 'history', 'report', 'public-key'])
      .default('bundle'),
  )
  .option('--out <file>', 'where to write it (default: standard output)')
  .option('--run <id>', 'only this run')
  .option('--from <date>', 'the period’s first day')
  .option('--to <date>', 'the period’s last day')
  .option('--zone <zone>', 'the time zone of those days (default: UTC)')
  .option('--reveal', 'leave masked values in a bundle or a history; this is logged')
  .action(async (flags) => (await import('./audit')).exportFile(flags));
readCommand('verify [bundle]', 'check that history is unchanged: on the server or, with no server, in a bundle')
  .option('--public-key <file>', 'your own copy of the server’s key')
  .option('--checkpoint <file>', 'your own copy of a checkpoint; may be repeated', collect)
  .action(async (bundle, flags) => (await import('./audit')).verify(bundle, flags));
program
  .command('checkpoint')
  .description('sign a checkpoint now')
  .action(async () => (await import('./audit')).checkpoint());
program
  .command('pause <tool>')
  .description('hold every new write of a tool, on every server')
  .action(async (tool) => (await import('./pause')).pause(tool));

program
  .command('unpause <tool>')
  .description('let its new writes through again; those that were held stay held')
  .action(async (tool) => (await import('./pause')).unpause(tool));

program
  .command('erase [id]')
  .description('erase a closed run for good, with its workflow and the runs that hold copies of it')
  .option('--person <text...>', 'instead, every run that holds one of these, masked or not')
  .option('--keep <id...>', 'with --person, leave these runs as they are')
  .option('--older-than <days>', 'instead, every run that closed this long ago')
  .option(...REASON)
  .option('--yes', 'do it; without this, only say what would be erased')
  .action(async (id, flags) => (await import('./erase')).erase(id, flags));

program
  .command('openapi')
  .description('print the OpenAPI document of /v1 and /api')
  .action(async () => {
    const { openApiDocument } = await import('@/lib/server/openapi/document');
    process.stdout.write(openApiDocument(process.env.DRYDOCK_URL || DEFAULT_URL));
  });

/** These also work with no token, on the server's own machine. */
const adminCommand = (parent: Command, usage: string, description: string): Command =>
  parent
    .command(usage)
    .description(description)
    .option('--data <dir>', 'without DRYDOCK_TOKEN or DATABASE_URL: the data folder (default: .drydock)');

adminCommand(program, 'backup <file>', 'write the whole store to a new file, even while it is served')
  .option(...AUDIT_DIR)
  .action(async (file, flags) => (await import('./backup')).backup(file, flags));
program
  .command('restore <file>')
  .description('make a new store from a backup: in the data folder, or in the empty database at DATABASE_URL')
  .option('--data <dir>', 'the data folder (default: .drydock)')
  .option(...AUDIT_DIR)
  .option('--keep-tokens', 'no agent has run since the backup, so do not revoke the tokens that can drive runs')
  .option('--signing-key <file>', 'the store’s signing-key.pem, if the backup does not hold it')
  .addOption(new Option('--new-key', 'that key is lost: set the checkpoints aside').conflicts('signingKey'))
  .option('--check', 'only check that the backup is whole')
  .action(async (file, flags) => (await import('./backup')).restore(file, flags));

const token = program.command('token').description('manage tokens');
adminCommand(token, 'create <name>', 'print a new token')
  .requiredOption('--role <role>', ROLES.join(', '))
  .option('--project <name>', 'the only project that it sees (default for an agent: default)')
  .action(async (name, flags) => (await import('./access')).createToken(name, flags));

const user = program.command('user').description('let people in');
adminCommand(user, 'invite <email>', 'print a link that creates an account')
  .requiredOption('--role <role>', USER_ROLES.join(', '))
  .option('--project <name>', 'limit the person to this project; may be repeated', collect)
  .action(async (email, flags) => (await import('./access')).inviteUser(email, flags));
adminCommand(user, 'reset <email>', 'print a link that sets a new password').action(async (email, flags) =>
  (await import('./access')).resetUser(email, flags),
);

// A reader such as `head` may stop early, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : EXIT.failed));

try {
  await program.parseAsync();
} catch (error) {
  const { summariseError } = await import('@/lib/server/platform/log');
  process.stderr.write(`drydock: ${summariseError(error).message}\n`);
  if (isRefusal(error) && error.code === 'approval_required') process.exit(EXIT.needsApproval);
  process.exit(error instanceof NoServer || error instanceof Mistyped ? EXIT.notRun : EXIT.failed);
}
