/** Draws frames on a canvas that has one pixel for each device pixel. */
export class Display {
  /** @type {Map<string, ImageBitmap>} */
  #tiles = new Map();
  /** @type {Map<string, HTMLCanvasElement>} */
  #scaledTiles = new Map();
  #canvas;
  #context;
  #configuration;
  /** The width of a full-width character in the last frame, in CSS pixels. */
  fontPx = 0;

  /** @param {HTMLCanvasElement} canvas @param {Configuration} configuration */
  constructor(canvas, configuration) {
    this.#canvas = canvas;
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.#configuration = configuration;
  }

  isTooSmall() {
    const [width, height] = this.#configuration.min_size;
    return innerWidth < width || innerHeight < height;
  }

  /** Decodes and scales every glyph of `step`. @param {Step} step @param {Record<string, string>} tiles */
  async loadStep(step, tiles) {
    const decodings = Object.entries(tiles).map(async ([glyph, base64]) => {
      const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
      this.#tiles.set(glyph, await createImageBitmap(new Blob([bytes], { type: "image/png" })));
    });
    await Promise.all(decodings);
    const scale = this.#getScale(step);
    for (const [glyph, , , width, height] of step.sources.flat()) {
      if (glyph) this.#getScaledTile(glyph, width * scale, height * scale);
    }
  }

  clear() {
    const canvas = this.#canvas;
    const width = Math.floor(innerWidth * devicePixelRatio);
    const height = Math.floor(innerHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    canvas.style.width = `${width / devicePixelRatio}px`;
    canvas.style.height = `${height / devicePixelRatio}px`;
    this.#context.clearRect(0, 0, width, height);
  }

  /** @param {Step} step @param {Frame} frame */
  drawFrame(step, frame) {
    this.clear();
    const context = this.#context;
    const scale = this.#getScale(step);
    this.fontPx = (2 * step.cell_px * scale) / devicePixelRatio;
    context.fillStyle = this.#configuration.colour;
    for (const { source, box, offset } of frame.sprites) {
      /** @param {number} x */
      const toX = (x) => (this.#canvas.width >> 1) + Math.round((x + offset[0] - step.centre[0]) * scale);
      /** @param {number} y */
      const toY = (y) => (this.#canvas.height >> 1) + Math.round((y + offset[1] - step.centre[1]) * scale);
      context.save();
      if (box) {
        const [x, y] = [toX(box[0]), toY(box[1])];
        context.beginPath();
        context.rect(x, y, Math.max(toX(box[2]) - x, 1), Math.max(toY(box[3]) - y, 1));
        context.clip();
        context.clearRect(0, 0, this.#canvas.width, this.#canvas.height);
      }
      for (const [glyph, left, top, width, height] of step.sources[source]) {
        if (box && (left >= box[2] || left + width <= box[0] || top >= box[3] || top + height <= box[1])) continue;
        const [x, y] = [toX(left), toY(top)];
        if (glyph) context.drawImage(this.#getScaledTile(glyph, width * scale, height * scale), x, y);
        else context.fillRect(x, y, toPixelCount(width * scale), toPixelCount(height * scale));
      }
      context.restore();
    }
  }

  /** Returns the device pixels per layout pixel. A cell has a whole number of them. @param {Step} step */
  #getScale(step) {
    const fit = Math.min(1, innerWidth / step.size[0], innerHeight / step.size[1]);
    return Math.max(Math.floor(fit * devicePixelRatio * step.cell_px), 1) / step.cell_px;
  }

  /** @param {string} glyph @param {number} width @param {number} height */
  #getScaledTile(glyph, width, height) {
    const size = { width: toPixelCount(width), height: toPixelCount(height) };
    const key = `${size.width} ${size.height} ${glyph}`;
    let tile = this.#scaledTiles.get(key);
    if (!tile) {
      tile = Object.assign(document.createElement("canvas"), size);
      const context = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
      context.imageSmoothingQuality = "high";
      context.drawImage(/** @type {ImageBitmap} */ (this.#tiles.get(glyph)), 0, 0, size.width, size.height);
      this.#scaledTiles.set(key, tile);
    }
    return tile;
  }
}

/** @param {number} length */
function toPixelCount(length) {
  return Math.max(Math.round(length), 1);
}
