import type { Socket } from 'node:net';

/** A TLS socket is another object than its connection, and has the same ends. */
const keyOf = ({ remoteAddress, remotePort }: Socket) => `${remoteAddress} ${remotePort}`;

/** The open connections. When they are too many, those that have shown no credential make room for new ones. */
export class Connections {
  readonly #open = new Set<Socket>();
  /** Oldest first. */
  readonly #anonymous = new Map<string, Socket>();

  constructor(private readonly most: number) {}

  /** False if there is no room, since every connection has shown a credential. */
  add(socket: Socket): boolean {
    if (this.#open.size >= this.most && !this.#evict()) return false;
    const key = keyOf(socket);
    this.#open.add(socket);
    this.#anonymous.set(key, socket);
    socket.once('close', () => this.#forget(key, socket));
    return true;
  }

  noteAuthenticated(socket: Socket): void {
    this.#anonymous.delete(keyOf(socket));
  }

  /** Includes those that have not finished a TLS handshake, of which the HTTP server does not know. */
  dropAll(): void {
    for (const socket of this.#open) socket.destroy();
  }

  /** Drops the oldest of the address that has the most, so that a flood pushes out only its own. */
  #evict(): boolean {
    const byAddress = new Map<string | undefined, [string, Socket][]>();
    for (const entry of this.#anonymous) {
      const entries = byAddress.get(entry[1].remoteAddress) ?? [];
      byAddress.set(entry[1].remoteAddress, entries);
      entries.push(entry);
    }
    const oldest = [...byAddress.values()].sort((a, b) => b.length - a.length)[0]?.[0];
    if (!oldest) return false;
    this.#forget(...oldest);
    oldest[1].destroy();
    return true;
  }

  #forget(key: string, socket: Socket): void {
    this.#open.delete(socket);
    if (this.#anonymous.get(key) === socket) this.#anonymous.delete(key);
  }
}
