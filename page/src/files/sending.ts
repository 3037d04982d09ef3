// Send files to the archive.

import { signal } from "@preact/signals";
import { answer, api, Failure, NO_ANSWER, url } from "../api";
import { report } from "../notice";
import { keep, recall } from "../stored";
import { pollJobs } from "./jobs";

/** A file, with the folders that it was chosen in. */
export type Chosen = { path: string; file: File };
type Transfer = { count: number; share: number; stop: AbortController };

const MOST_FILES = 5000;
export const language = signal("");
export const transfers = signal<Record<string, Transfer>>({});

function update(id: string, transfer?: Transfer): void {
  const { [id]: _, ...others } = transfers.peek();
  transfers.value = transfer ? { ...others, [id]: transfer } : others;
  keep("sending", Object.keys(transfers.peek()));
}

const cancel = (upload: string) =>
  api.DELETE("/api/uploads/{upload}", { params: { path: { upload } }, keepalive: true }).catch(() => {});

export async function upload(all: Chosen[]): Promise<void> {
  const chosen = all.filter(({ path }) => !/(^|\/)(\.DS_Store$|\._|\.git\/|Thumbs\.db$|desktop\.ini$|~\$)/i.test(path));
  if (!chosen.length) return report("There are no files in that.");
  if (chosen.length > MOST_FILES)
    return report(
      `One upload may have ${MOST_FILES.toLocaleString("en")} files. Index so large a folder where it lies.`,
    );
  const query = { language: language.peek() };
  const { id } = await answer(api.POST("/api/uploads"));
  const transfer = { count: chosen.length, share: 0, stop: new AbortController() };
  const total = chosen.reduce((sum, { file }) => sum + file.size, 1);
  let sent = 0;
  try {
    update(id, transfer);
    pollJobs();
    for (const own of chosen) {
      await send(id, own, transfer.stop.signal, (bytes) => update(id, { ...transfer, share: (sent + bytes) / total }));
      sent += own.file.size;
    }
    await answer(api.POST("/api/uploads/{upload}/start", { params: { path: { upload: id }, query } }));
  } catch (error) {
    await cancel(id);
    if (!transfer.stop.signal.aborted) report(`Nothing was added. ${(error as Error).message}`);
  } finally {
    update(id);
    pollJobs();
  }
}

/** The server notes a file that it refuses, with the cause. fetch cannot tell how much it has sent. */
function send(id: string, { path, file }: Chosen, stop: AbortSignal, onProgress: (bytes: number) => void) {
  stop.throwIfAborted();
  return new Promise<void>((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("PUT", url(`uploads/${id}/file`, { name: path }));
    request.responseType = "json";
    request.upload.onprogress = (event) => onProgress(event.loaded);
    request.onload = () => {
      const isNoted = [201, 400, 507].includes(request.status);
      if (isNoted) resolve();
      else reject(new Failure(`${path}: ${request.response?.detail ?? "it could not be sent"}`, request.status));
    };
    request.onerror = request.onabort = () => reject(new Failure(`${path} could not be sent. ${NO_ANSWER}`, 0));
    stop.onabort = () => request.abort();
    request.send(file);
  });
}

const interrupted = recall<string[]>("sending", []);
if (interrupted.length) {
  keep("sending", []);
  Promise.all(interrupted.map(cancel)).then(pollJobs);
  report("The page was left while files were being sent, so none of them was added.");
}
addEventListener("beforeunload", (event) => Object.keys(transfers.peek()).length && event.preventDefault());
addEventListener("pagehide", () => Object.keys(transfers.peek()).forEach(cancel));
