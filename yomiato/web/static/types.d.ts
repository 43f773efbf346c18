/** The server's replies. web/drawing.py and web/service.py produce them. */

type Pair = [number, number];
type Shape = [glyph: string | null, left: number, top: number, width: number, height: number];

interface Sprite {
  source: number;
  box: [left: number, top: number, right: number, bottom: number] | null;
  offset: Pair;
}

interface Frame {
  sprites: Sprite[];
  /** By `KeyboardEvent.code`. A negative index ends the step. */
  keys: Record<string, [name: string, nextIndex: number]>;
  timeout_ms: number | null;
  timeout_index: number;
}

interface Step {
  id: string;
  sources: Shape[][];
  frames: Frame[];
  onset_index: number;
  timeout_ms: number | null;
  cell_px: number;
  centre: Pair;
  size: Pair;
}

interface Completion {
  code: string;
  return_url: string | null;
}

interface Reply {
  step?: Step;
  tiles?: Record<string, string>;
  completion?: Completion;
  is_registered?: boolean;
}

interface Configuration {
  language: string;
  texts: Record<string, string>;
  colour: string;
  background: string;
  min_size: Pair;
  advance_code: string;
  key_checks: [code: string, text: string][];
  consent: { text: string; hash: string };
}
