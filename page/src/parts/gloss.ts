import { answer, api } from "../api";
import { status } from "../archive";
import { useResource } from "./resource";

export const canGloss = (language: string | null) => Boolean(language && status.value?.glossed.includes(language));

/** Each word's likeliest English, while `isOn`. */
export function useGloss(text: string, language: string | null, isOn: boolean) {
  const isWanted = isOn && canGloss(language);
  const { data, isLoading } = useResource(isWanted && text, async (signal) =>
    isWanted ? answer(api.POST("/api/gloss", { body: { text, language: language ?? "" }, signal })) : undefined,
  );
  return isLoading ? undefined : data;
}
