// The server's long work, followed for as long as the page is open.

import { signal } from "@preact/signals";
import { address } from "../address";
import { answer, api, type Schema } from "../api";
import { changed } from "../archive";

export type Job = Schema["Job"];

export const jobs = signal<Job[]>([]);
export const isUnreachable = signal(false);
export const isActive = (job: Job) => ["open", "waiting", "running"].includes(job.state);

const stages = (own: Job[]) => own.map((job) => `${job.id} ${job.state} ${job.stage}`).join();
const finished = (own: Job[]) => stages(own.filter((job) => !isActive(job)));
let requests = 0;

export async function pollJobs(): Promise<void> {
  const request = ++requests;
  const latest = await answer(api.GET("/api/jobs", { signal: AbortSignal.timeout(20_000) })).catch(() => undefined);
  if (request !== requests) return;
  const [before, wasUnreachable] = [jobs.peek(), isUnreachable.peek()];
  isUnreachable.value = !latest;
  if (!latest) return;
  jobs.value = latest;
  if (wasUnreachable || (request > 1 && finished(latest) !== finished(before))) changed("lists", "texts");
  else if (request > 1 && stages(latest) !== stages(before)) changed("lists");
}

export async function followJobs(): Promise<never> {
  for (await pollJobs(); ;) {
    await new Promise((resolve) => setTimeout(resolve, 600));
    if (address.peek().view === "files" || jobs.peek().some(isActive)) await pollJobs();
  }
}

/** Show a job that a request starts or ends, without waiting for the next poll. */
export async function started(request: Promise<unknown>): Promise<void> {
  await request;
  await pollJobs();
}
