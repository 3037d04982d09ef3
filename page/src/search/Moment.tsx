import type { ComponentChildren } from "preact";
import { address, beside, go, type Values, wide } from "../address";
import { languageTag, placeName, titleOf } from "../format";
import { nameIn } from "../parts/controls";
import { LEAD, player } from "../player/playback";

const TRANSCRIPTS = /\.(srt|vtt|ass|ssa|sbv|lrc|otr|trs|eaf|textgrid|ctm|json|xml)$/i;

type Source = { id?: string; file: string; path: string; metadata: Record<string, string> };
export type Spot = { at: number | null; page: number | null; passage?: string; until?: number; more?: Values };

export const canPlay = (source: Source, { at }: Spot) => at !== null && !TRANSCRIPTS.test(source.path);

export function linkTo(source: Source, { at, page, passage, more }: Spot): string {
  return beside({ file: source.file, name: nameIn(source), ...(at === null ? { passage, page } : { t: at }), ...more });
}

type Props = {
  source: Source;
  spot: Spot;
  hits?: (number | null)[];
  language?: string | null;
  children: ComponentChildren;
};

/** Some words in a list. A click plays them and, on a wide screen, opens their transcript beside the list. */
export function Moment({ source, spot, hits = [], language, children }: Props) {
  const isPlayable = canPlay(source, spot);
  const { file, t } = address.value;
  const isCurrent = (file === source.file && t === String(spot.at)) || undefined;
  const content = (
    <>
      <span class="place">
        {isPlayable && "▶ "}
        {placeName(spot.at, spot.page)}
      </span>
      <span dir="auto" lang={languageTag(language)}>
        {children}
      </span>
    </>
  );

  function play() {
    player.open({ file: source.file, title: titleOf(source) }, { hits: hits.filter((time) => time !== null) });
    player.play((spot.at ?? 0) - LEAD, spot.until);
    if (wide.matches) go(linkTo(source, spot));
  }

  return isPlayable ? (
    <button type="button" class="said" data-plays aria-current={isCurrent} onClick={play}>
      <span class="unseen">Play from</span>
      {content}
    </button>
  ) : (
    <a class="said" aria-current={isCurrent} href={linkTo(source, spot)}>
      {content}
    </a>
  );
}
