import { readdirSync, readFileSync } from 'node:fs';

// CPU time and memory come from /proc, so the benchmark needs Linux.

export function quantile(values: number[], q: number) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * q))];
}

export const median = (values: number[]) => quantile(values, 0.5);

export async function timed(work: () => unknown) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export async function repeat<T>(times: number, work: (index: number) => T | Promise<T>) {
  const results: T[] = [];
  for (let index = 0; index < times; index++) results.push(await work(index));
  return results;
}

/** Throws, so that a fast failure cannot count as a fast answer. */
export function must(condition: unknown, what: unknown) {
  if (!condition) throw new Error(`Wrong result: ${JSON.stringify(what)?.slice(0, 600)}`);
}

function proc(path: string) {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    // The process ended while it was being read.
    return '';
  }
}

function threadsOf(pid: number) {
  return proc(`${pid}/stat`) ? readdirSync(`/proc/${pid}/task`) : [];
}

function tree(pid: number): number[] {
  const children = threadsOf(pid).flatMap((thread) => proc(`${pid}/task/${thread}/children`).match(/\d+/g) ?? []);
  return [pid, ...children.flatMap((child) => tree(Number(child)))];
}

const sum = (values: number[]) => values.reduce((total, value) => total + (value || 0), 0);

/** Milliseconds of CPU used so far by a process and its descendants, those that have ended included. */
export function cpuOf(pid: number) {
  const own = (member: number) =>
    sum(threadsOf(member).map((thread) => Number.parseInt(proc(`${member}/task/${thread}/schedstat`), 10))) / 1e6;
  const reaped = (member: number) =>
    sum(proc(`${member}/stat`).split(') ').at(-1).split(' ').slice(13, 15).map(Number)) * 10;
  return sum(tree(pid).map((member) => own(member) + reaped(member)));
}

const megabytes = (pid: number, field: string) =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(proc(`${pid}/status`))?.[1]) / 1024;

/** Resident megabytes of a process and its descendants. */
export const memoryOf = (pid: number) => sum(tree(pid).map((member) => megabytes(member, 'VmRSS')));

/** The most that one process has ever had resident. */
export const peakOf = (pid: number) => megabytes(pid, 'VmHWM');

export function ms(value: number) {
  if (value >= 1000) return `${(value / 1000).toFixed(2)} s`;
  return `${value.toFixed(value < 20 ? 1 : 0)} ms`;
}

export const spread = (values: number[]) => `${ms(median(values))} (p95 ${ms(quantile(values, 0.95))})`;
export const share = (ours: number, theirs: number) => `${(ours / theirs).toFixed(2)}x`;
export const mb = (value: number) => `${Math.round(value)} MB`;

export function markdown(rows: string[][]) {
  const [head, ...body] = rows;
  return [head, head.map(() => '---'), ...body].map((row) => `| ${row.join(' | ')} |`).join('\n');
}
