import { useMemo } from "preact/hooks";
import { address, go, link } from "../address";
import { answer, api, type Schema } from "../api";
import { shortPath, versions } from "../archive";
import { baseName, clock, counted, languageName, languageTag, titleOf } from "../format";
import { Button } from "../parts/controls";
import { useRestoredScroll } from "../parts/Pane";
import { Pending, useResource } from "../parts/resource";
import { Sift, sifted } from "../parts/Sift";
import { Windowed } from "../parts/Windowed";
import { Adding } from "./Adding";
import { JobCard } from "./JobCard";
import { jobs, started } from "./jobs";
import { Teaching } from "./Teaching";
import { Unplaced } from "./Unplaced";
import { STATES, stateNote, Upkeep } from "./Upkeep";

export function Files() {
  const listed = useResource(versions.lists.value, (signal) => answer(api.GET("/api/files", { signal })));
  useRestoredScroll("list", Boolean(listed.data));
  return (
    <>
      <h1>Files</h1>
      <Adding />
      <JobCards />
      <Teaching />
      <Unplaced />
      <Pending of={listed} />
      {Boolean(listed.data?.length) && <Listing files={listed.data ?? []} />}
    </>
  );
}

function JobCards() {
  return (
    <div>
      {jobs.value.toReversed().map((job) => (
        <JobCard key={job.id} job={job} />
      ))}
    </div>
  );
}

function Listing({ files }: { files: Schema["File"][] }) {
  const { state, filter } = address.value;
  const byState = useMemo(() => Object.groupBy(files, (file) => file.state), [files]);
  const states = (Object.keys(STATES) as (keyof typeof STATES)[]).filter((own) => byState[own] || own === state);
  const wanted = states.flatMap((own) => (!state || own === state ? (byState[own] ?? []) : []));
  const shown = sifted(wanted, filter, (file) => [file.path, file.state, file.note, ...Object.values(file.metadata)]);
  const choose = (own: string) => go({ ...address.value, state: own }, "replace");
  return (
    <section class="card">
      <div class="row spread">
        <h2>{counted(shown.length, "file")}</h2>
        <Sift label="Filter the files" />
      </div>
      <div class="row tools">
        <Button isPressed={!state} onClick={() => choose("")}>
          All
        </Button>
        {states.map((own) => (
          <Button key={own} isPressed={own === state} onClick={() => choose(own)}>
            {STATES[own]} ({(byState[own]?.length ?? 0).toLocaleString("en")})
          </Button>
        ))}
        {(byState.failed || byState.waiting) && (
          <Button class="quiet" onClick={() => started(answer(api.POST("/api/retry")))}>
            Retry all that failed or wait
          </Button>
        )}
      </div>
      <div class="listing">
        <Windowed items={shown} height={46} keyOf={(file) => file.path}>
          {(file) => <FileRow file={file} />}
        </Windowed>
      </div>
    </section>
  );
}

function FileRow({ file }: { file: Schema["File"] }) {
  const [path, note] = [shortPath(file.path), stateNote(file)];
  const language = languageTag(file.language);
  return (
    <>
      <span>
        <a href={link({ file: file.file })}>
          <bdi>{titleOf(file)}</bdi>
        </a>{" "}
        <bdi class="soft">{file.metadata.title ? path : path.slice(0, -baseName(path).length)}</bdi>
        {note && <div class={file.state === "failed" ? "soft bad" : "soft"}>{note}</div>}
      </span>
      <span class="soft row">
        {[language && languageName(language), file.duration && clock(file.duration)].filter(Boolean).join(" · ")}
        <Upkeep file={file} isQuiet />
      </span>
    </>
  );
}
