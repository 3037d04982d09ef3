import { useEffect, useState } from "preact/hooks";
import { sentence } from "../notice";

export type Resource<T> = { data?: T; error?: Error; isLoading: boolean; retry: () => void };

/** Loads again when `key` changes. The last answer stays until the next has come, and a late one is ignored. */
export function useResource<T>(key: unknown, load: (signal: AbortSignal) => Promise<T>): Resource<T> {
  const [attempt, setAttempt] = useState(0);
  const wanted = JSON.stringify([key, attempt]);
  const [got, setGot] = useState<{ key?: string; data?: T; error?: Error }>({});
  useEffect(() => {
    const request = new AbortController();
    const settle = (outcome: typeof got) => request.signal.aborted || setGot({ key: wanted, ...outcome });
    load(request.signal).then(
      (data) => settle({ data }),
      (error) => settle({ error }),
    );
    return () => request.abort();
  }, [wanted]);
  const isLoading = got.key !== wanted;
  return { data: got.data, error: isLoading ? undefined : got.error, isLoading, retry: () => setAttempt(attempt + 1) };
}

/** A sign of work, or the cause of a failure. */
export function Pending({ of, doing = "Loading" }: { of: Resource<unknown>; doing?: string }) {
  if (of.error) {
    return (
      <p class="bad row" role="alert">
        <bdi>{sentence(of.error.message)}</bdi>
        <button type="button" onClick={of.retry}>
          Try again
        </button>
      </p>
    );
  }
  return <div class="pending">{of.isLoading && <progress aria-label={doing} />}</div>;
}
