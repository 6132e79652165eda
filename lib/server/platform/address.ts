/** Where a request came from. `X-Forwarded-For` is believed only as far back as `--trust-proxy` vouches for it. */
import { BlockList, isIP, isIPv6 } from 'node:net';

const ipVersionOf = (address: string): 'ipv4' | 'ipv6' => (isIPv6(address) ? 'ipv6' : 'ipv4');

/** An address, or a range such as `10.0.0.0/8`. */
export function isNetwork(text: string): boolean {
  const [, address = '', bits = '0'] = /^([^/]+)(?:\/(\d+))?$/.exec(text) ?? [];
  return isIP(address) !== 0 && Number(bits) <= (isIPv6(address) ? 128 : 32);
}

export function networkList(networks: string[]): BlockList {
  const list = new BlockList();
  for (const [address = '', bits] of networks.map((network) => network.split('/'))) {
    if (bits === undefined) list.addAddress(address, ipVersionOf(address));
    else list.addSubnet(address, Number(bits), ipVersionOf(address));
  }
  return list;
}

/** Some proxies add the port, and a dual-stack socket writes IPv4 as IPv6. */
const bare = (hop: string): string =>
  hop
    .trim()
    .replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2')
    .replace(/^::ffff:(?=\d+\.)|%.*$/gi, '');

export function clientAddress(proxies: BlockList, peer: string | undefined, forwardedFor = ''): string {
  if (!peer) return 'unknown';
  let address = bare(peer);
  for (const hop of forwardedFor.split(',').map(bare).reverse()) {
    if (!isIP(hop) || !proxies.check(address, ipVersionOf(address))) break;
    address = hop;
  }
  return address;
}

/** What a limit counts by. One IPv6 subscriber holds a whole /64. */
export function subscriberOf(address: string): string {
  if (!isIPv6(address)) return address;
  const [head = [], tail = []] = new URL(`http://[${address}]`).hostname
    .slice(1, -1)
    .split('::')
    .map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill('0'), ...tail];
  return `${groups.slice(0, 4).join(':')}::/64`;
}
