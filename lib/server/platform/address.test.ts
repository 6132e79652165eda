import { expect, test } from 'vitest';
import { clientAddress, networkList, subscriberOf } from './address';

test.each([
  ['nothing is believed by default', [], '192.0.2.1', '198.51.100.7', '192.0.2.1'],
  ['nor from another peer', ['10.0.0.0/8'], '192.0.2.1', '198.51.100.7', '192.0.2.1'],
  [
    'what the client wrote itself is passed over',
    ['127.0.0.1'],
    '::ffff:127.0.0.1',
    '192.0.2.9, 198.51.100.7',
    '198.51.100.7',
  ],
  ['a chain of proxies', ['::1', '10.0.0.0/8'], '::1', '198.51.100.7:4711, 10.1.2.3', '198.51.100.7'],
  ['IPv6 with a port', ['::1'], '::1', '[2001:db8::7]:4711', '2001:db8::7'],
  ['a hop that is no address', ['::1'], '::1', '198.51.100.7, unknown', '::1'],
  ['no header', ['::1'], '::1', undefined, '::1'],
])('%s', (_name, trusted, peer, header, expected) => {
  expect(clientAddress(networkList(trusted), peer, header)).toBe(expected);
});

test('IPv6 addresses count by their /64', () => {
  expect(['2001:DB8::1', '2001:db8:0:0:ffff::2', '2001:db8:0:1::1', '192.0.2.1'].map(subscriberOf)).toEqual([
    '2001:db8:0:0::/64',
    '2001:db8:0:0::/64',
    '2001:db8:0:1::/64',
    '192.0.2.1',
  ]);
});
