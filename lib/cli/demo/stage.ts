/** What every story of the demo has to work with. */
import type { Client } from '@/lib/sdk/client';
import type { Remote } from '@/lib/sdk/http';
import type { Services } from '@/lib/server/services';
import type { Calendar } from './calendar';
import type { Provider } from './provider';

export interface Stage {
  services: Services;
  calendar: Calendar;
  /** The server, with the agents' token and with an operator's. */
  agents: Remote;
  operator: Remote;
  /** The clients of the desk and of the back office, which keep in step with the calendar. */
  client: Client;
  officeClient: Client;
  /** The folder of the examples' own records. */
  ledgers: string;
  cards: Provider;
  bank: Provider;
}
