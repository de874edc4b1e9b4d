import { once } from "node:events";
import net from "node:net";

export async function freePort(): Promise<number> {
  await using server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return (server.address() as net.AddressInfo).port;
}
