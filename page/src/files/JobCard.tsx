import { answer, api } from "../api";
import { shortPath } from "../archive";
import { counted, languageName } from "../format";
import { sentence } from "../notice";
import { Button } from "../parts/controls";
import { isActive, isUnreachable, type Job, started } from "./jobs";
import { transfers } from "./sending";

const MOST_CAUSES = 50;

export function JobCard({ job }: { job: Job }) {
  const transfer = transfers.value[job.id];
  const failures = Object.entries(job.failed);
  const share = job.state === "open" ? transfer?.share : (job.share ?? undefined);

  function dismiss() {
    transfer?.stop.abort();
    if (!transfer) started(answer(api.DELETE("/api/jobs/{job}", { params: { path: { job: job.id } } })));
  }

  const stage = {
    open: transfer ? "Sending" : "Another page or program is sending",
    waiting: "Waiting its turn",
    running: job.stage || "Starting",
    done: failures.length ? `Finished, but ${counted(failures.length, "file")} could not be read` : "Done",
    failed: "Failed",
    cancelled: "Cancelled",
  }[job.state];
  return (
    <section class="card job">
      <h2>
        <bdi>{title(job, transfer?.count)}</bdi>
      </h2>
      <div class="row spread">
        <span class="soft" role="status">
          {isActive(job) && isUnreachable.value ? "raadi does not answer. This goes on when it does." : stage}
        </span>
        {isActive(job) && <progress key={share === undefined} aria-label="Progress" value={share} />}
        <Button class={isActive(job) ? undefined : "quiet"} onClick={dismiss}>
          {isActive(job) ? "Cancel" : "Dismiss"}
        </Button>
      </div>
      <ul class="soft">
        {failures.slice(0, MOST_CAUSES).map(([name, cause]) => (
          <li key={name} class="bad">
            <bdi>{shortPath(name)}</bdi>: {cause}
          </li>
        ))}
        {failures.length > MOST_CAUSES && <li>The list below has the rest.</li>}
        {[...new Set(job.notes)].map((note) => (
          <li key={note}>{sentence(note)}</li>
        ))}
      </ul>
    </section>
  );
}

function title({ kind, model, language, files, paths }: Job, sending?: number): string {
  if (model) return `${kind === "train" ? "Training on" : "Transcribing"} ${languageName(language ?? "")}`;
  const names = kind === "upload" ? files : paths.map(shortPath);
  const count = sending ?? names.length;
  return (count === 1 && names[0]) || (count ? counted(count, "file") : "An upload");
}
