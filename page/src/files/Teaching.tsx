// The loop that teaches raadi a language: correct, train, transcribe again.

import { answer, api } from "../api";
import { status, versions } from "../archive";
import { languageName, languageTag } from "../format";
import { Button } from "../parts/controls";
import { useResource } from "../parts/resource";
import { started } from "./jobs";

export function Teaching() {
  const models = useResource(versions.lists.value, (signal) => answer(api.GET("/api/models", { signal })));
  if (!status.value?.recordings) return null;
  const ready = Object.entries(status.value.corrected_minutes).filter(([code]) => languageTag(code));
  const train = (language: string) => started(answer(api.POST("/api/models", { params: { query: { language } } })));
  const use = (name: string, language: string) =>
    started(answer(api.POST("/api/models/{name}/use", { params: { path: { name }, query: { language } } })));
  return (
    <details class="card">
      <summary>Teach raadi a language</summary>
      <p class="soft">
        Each passage that you correct or confirm is training data. Ten minutes make a start, and an hour is good.
      </p>
      {!ready.length && <p>No corrections are ready for training yet.</p>}
      {ready.map(([code, minutes]) => (
        <p key={code} class="row spread">
          Ready for training: {minutes.toFixed(1)} minutes of {languageName(code)}.
          <Button label={`Train on ${languageName(code)}`} onClick={() => train(code)}>
            Train
          </Button>
        </p>
      ))}
      {models.data?.map(({ name, language, minutes, wer }) => (
        <p key={name} class="row spread">
          <span>
            Recogniser <bdi>{name}</bdi>
            {wer !== null && (
              <span class="soft">{` learned from ${minutes} minutes, and got ${Math.round(100 * wer)}% of unseen words wrong`}</span>
            )}
          </span>
          <span class="row">
            <Button onClick={() => use(name, language)}>Transcribe all {languageName(language)} again</Button>
            <Button class="quiet" onClick={() => use("default", language)}>
              Go back to the default
            </Button>
          </span>
        </p>
      ))}
    </details>
  );
}
