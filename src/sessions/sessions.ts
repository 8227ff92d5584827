import { setTimeout as sleep } from 'node:timers/promises';
import { type Part, type Turn, textPart } from '../core/content.ts';
import { Failure } from '../core/failure.ts';
import { oneLine, someOf } from '../core/format.ts';
import type { Job } from '../core/job.ts';
import { estimateTokens } from '../core/tokens.ts';
import type { Connection } from '../state/connection.ts';
import { newId } from '../state/ids.ts';
import type { Owners } from '../state/owners.ts';
import { deleteSessions } from '../state/retention.ts';
import type { Store, Subject } from '../state/store.ts';
import type { Redact } from '../telemetry/redact.ts';
import { decodeParts, encodeParts, requireUnchanged } from './parts.ts';

export interface Session {
  id: string;
  title: string;
  /** The workspace of its last turn, which a follow-up keeps unless it names another. */
  folders: string[];
  /** Every folder whose files its history may hold. */
  visited: string[];
  turns: number;
  updated: number;
}

export interface NewTurn {
  prompt: string;
  attachments: readonly Part[];
  answer: string;
  backend: string;
  model: string;
}

export interface StoredTurn extends Omit<NewTurn, 'attachments'> {
  number: number;
  at: number;
  /** Their labels. */
  attachments: string[];
}

export interface History {
  turns: Turn[];
  /** How many of the oldest turns, and how many turns' attachments, did not fit. */
  droppedTurns: number;
  droppedAttachments: number;
}

/** The remote objects that a session has used, which its later turns go on using. */
export interface Pin {
  files: string[];
  cache?: string;
  stores?: string[];
}

type SessionRow = Omit<Session, 'folders' | 'visited'> & { folders: string; visited: string };
type TurnRow = Omit<StoredTurn, 'attachments'> & { labels: string };
type SizedRow = Pick<StoredTurn, 'number' | 'at' | 'prompt' | 'answer'> & { bytes: number };

/**
 * Media takes few tokens, so the context does not bound it. Counted as stored and sent, in base64: with the 20 MB of
 * a new question, this stays under the 100 MB that Google takes in one request.
 */
const MAX_HISTORY_BYTES = 60 * 1024 * 1024;
const EMPTY_BYTES = encodeParts([]).length;
const LOCK_POLL_MS = 50;

/** Our own transcripts, which hold only the turns that succeeded and suit any backend. */
export class Sessions {
  readonly #store: Store;
  readonly #owners: Owners;
  readonly #redact: Redact;

  constructor(store: Store, owners: Owners, redact: Redact) {
    this.#store = store;
    this.#owners = owners;
    this.#redact = redact;
  }

  get(id: string): Session {
    const row = this.#store.read((db) => db.get<SessionRow>('SELECT * FROM sessions WHERE id = ?', id), rowsOf(id));
    if (row) return toSession(row);
    throw (
      this.#store.fault ??
      new Failure('invalid', `There is no session "${oneLine(id, 60)}"; it may have expired or been deleted.`, {
        fix: 'Leave out the session to start a new one, or list them with: gemini-mcp sessions',
      })
    );
  }

  list(limit: number): Session[] {
    const sql = 'SELECT * FROM sessions ORDER BY updated DESC LIMIT ?';
    return this.#store.read((db) => db.all<SessionRow>(sql, limit)).map(toSession);
  }

  turns(id: string): StoredTurn[] {
    // The labels are picked out by the database, so that the attachments of all turns are never in memory together.
    const labels = `SELECT json_group_array(DISTINCT atom) FROM json_tree(attachments) WHERE key = 'label'`;
    const sql = `SELECT number, at, backend, model, prompt, answer, (${labels}) AS labels
      FROM turns WHERE session = ? ORDER BY number`;
    return this.#store
      .read((db) => db.all<TurnRow>(sql, id))
      .map(({ labels, ...row }) => ({ ...row, attachments: JSON.parse(labels) }));
  }

  /** The newest turns that fit in `tokens`. A turn gives up its attachments before it is dropped. */
  history(id: string, tokens: number): History {
    const history: History = { turns: [], droppedTurns: 0, droppedAttachments: 0 };
    let room = tokens;
    let byteRoom = MAX_HISTORY_BYTES;
    const sql = `SELECT number, at, prompt, answer, octet_length(attachments) AS bytes
      FROM turns WHERE session = ? AND number < ? ORDER BY number DESC LIMIT 16`;
    // Read in pages from the end, so that a long session costs only as much as is sent.
    for (let before = Number.MAX_SAFE_INTEGER; before > 1; ) {
      const rows = this.#store.read((db) => db.all<SizedRow>(sql, id, before), rowsOf(id));
      // An answer without the conversation would look like any other.
      if (rows.length === 0) this.get(id);
      before = rows.at(-1)?.number ?? 0;
      for (const { number, at, prompt, answer, bytes } of rows) {
        room -= estimateTokens([textPart(prompt), textPart(answer)]);
        if (room < 0) return { ...history, turns: history.turns.reverse(), droppedTurns: number };
        let parts = bytes <= EMPTY_BYTES ? [] : bytes <= byteRoom ? this.#attachments(id, number) : undefined;
        if (!parts || estimateTokens(parts) > room) {
          const names = parts ? someOf(labelsOf(parts), 10) : 'the attachments of this question';
          parts = [textPart(`(No longer included, for lack of room: ${names})`)];
          history.droppedAttachments++;
        } else byteRoom -= bytes;
        for (const part of parts) if (part.type === 'upload') requireUnchanged(part, at);
        room -= estimateTokens(parts);
        history.turns.push({ question: [...parts, textPart(prompt)], answer });
      }
    }
    return { ...history, turns: history.turns.reverse() };
  }

  #attachments(id: string, number: number): Part[] | undefined {
    const sql = 'SELECT attachments FROM turns WHERE session = ? AND number = ?';
    const row = this.#store.read((db) => db.get<{ attachments: string }>(sql, id, number), rowsOf(id));
    return row && decodeParts(row.attachments);
  }

  /** Adds a turn to a session, or to a new one, and returns its id. A session deleted meanwhile stays deleted. */
  append(session: string | undefined, task: string, folders: readonly string[], turn: NewTurn): string {
    const id = session ?? newId('s');
    const now = Date.now();
    const [prompt, answer] = [this.#redact(turn.prompt), this.#redact(turn.answer)];
    const attachments = this.#redact(encodeParts(turn.attachments));
    const listed = JSON.stringify(folders);
    const visited = JSON.stringify(Object.fromEntries(folders.map((folder) => [folder, 1])));
    const add = (db: Connection) => {
      if (session) {
        const sql = `UPDATE sessions SET turns = turns + 1, folders = ?, visited = json_patch(visited, ?), updated = ?
          WHERE id = ?`;
        db.run(sql, listed, visited, now, id);
      } else db.run('INSERT INTO sessions VALUES (?, ?, ?, ?, 1, ?)', id, oneLine(prompt, 80), listed, visited, now);
      const sql = 'INSERT INTO turns SELECT id, turns, ?, ?, ?, ?, ?, ?, ? FROM sessions WHERE id = ?';
      db.run(sql, task, now, turn.backend, turn.model, prompt, answer, attachments, id);
    };
    if (session) this.#store.write(add, rowsOf(id));
    else this.#store.stage(add);
    return id;
  }

  pinOf(id: string): Pin | undefined {
    const row = this.#store.read((db) => db.get<{ pin: string }>('SELECT pin FROM session_pins WHERE session = ?', id));
    return row && JSON.parse(row.pin);
  }

  pin(id: string, pin: Pin): void {
    this.#store.write((db) => db.run('INSERT OR REPLACE INTO session_pins VALUES (?, ?)', id, JSON.stringify(pin)));
  }

  /** Deletes none if one is unknown. */
  async delete(ids: readonly string[]): Promise<void> {
    for (const id of ids) this.get(id);
    await deleteSessions(this.#store, ids);
    this.#store.scrub();
  }

  /** Runs `work` once no other turn of the session is running, in this process or another. */
  async exclusively<T>(id: string, job: Job, work: () => Promise<T>): Promise<T> {
    const owner = this.#owners.claim();
    const isFree = (db: Connection) => {
      const holder = db.get<{ owner: string }>('SELECT owner FROM session_locks WHERE session = ?', id);
      return !holder || !this.#owners.isAlive(holder.owner);
    };
    // Waiting writes nothing: replayed after an outage, such a write would take a lock that nobody releases.
    const take = () =>
      this.#store.read(isFree) &&
      this.#store.write((db) => {
        if (!isFree(db)) return false;
        db.run('INSERT OR REPLACE INTO session_locks VALUES (?, ?, ?)', id, job.id, owner);
        // So that it does not expire in the middle of the turn.
        db.run('UPDATE sessions SET updated = ? WHERE id = ?', Date.now(), id);
        return true;
      });
    if (!take()) {
      job.log('Waiting for the earlier turn of this session');
      do await sleep(LOCK_POLL_MS, undefined, { signal: job.signal });
      while (!take());
    }
    try {
      return await work();
    } finally {
      this.#store.write((db) => db.run('DELETE FROM session_locks WHERE session = ? AND task = ?', id, job.id));
    }
  }
}

function rowsOf(id: string): Subject {
  return { id, where: { sessions: 'id = ?', turns: 'session = ?', session_pins: 'session = ?' } };
}

function toSession(row: SessionRow): Session {
  return { ...row, folders: JSON.parse(row.folders), visited: Object.keys(JSON.parse(row.visited)) };
}

function labelsOf(parts: readonly Part[]): string[] {
  return [...new Set(parts.flatMap((part) => part.label ?? []))];
}
