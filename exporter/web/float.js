// A device's load in a small window that stays on top. Browsers differ in how far they allow that.
"use strict";

/**
 * @typedef {object} FloatContent
 * @property {string} title
 * @property {string} figure
 * @property {boolean} stale
 * @property {number[]} times
 * @property {Series[]} series
 */

class FloatingGraph {
  static SIZE = { width: 340, height: 150 };
  static SECONDS = 60;

  #canvas = make("canvas");
  /** @type {Window | null} */
  #window = null;
  /** @type {HTMLVideoElement | null} */
  #video = null;

  /** @param {() => FloatContent} content */
  constructor(content) {
    this.content = content;
  }

  /** The window whose timers are not slowed down while the page is hidden. */
  get window() {
    return this.#window?.closed === false ? this.#window : null;
  }

  get isOpen() {
    return this.window !== null || (this.#video !== null && document.pictureInPictureElement === this.#video);
  }

  /** Returns false if the browser allows none of the three ways. */
  async open() {
    this.#canvas = make("canvas");
    const { width, height } = FloatingGraph.SIZE;
    const ways = [
      async () => this.#fill(await window.documentPictureInPicture?.requestWindow(FloatingGraph.SIZE)),
      () => this.#openAsVideo(),
      async () => this.#fill(window.open("", "", `popup,width=${width},height=${height}`)),
    ];
    for (const way of ways) {
      if (await way().catch(() => false)) return true;
    }
    return false;
  }

  async close() {
    if (!this.window && this.isOpen) await document.exitPictureInPicture();
    this.window?.close();
  }

  /** @param {Window | null | undefined} opened */
  #fill(opened) {
    if (!opened) return false;
    this.#window = opened;
    opened.document.title = this.content().title;
    opened.document.body.style.cssText = "margin: 0; overflow: hidden";
    this.#canvas.style.cssText = "display: block; width: 100vw; height: 100vh";
    this.#canvas.role = "img";
    opened.document.body.append(this.#canvas);
    opened.addEventListener("resize", () => this.draw());
    // Its figures come from this page, and would freeze without it.
    window.addEventListener("pagehide", () => opened.close());
    this.draw();
    return true;
  }

  // Safari has only this kind, and so have other browsers on a plain HTTP address.
  async #openAsVideo() {
    if (!document.pictureInPictureEnabled) return false;
    this.#video = make("video");
    this.#video.muted = true;
    this.draw();
    this.#video.srcObject = this.#canvas.captureStream();
    const playing = this.#video.play();
    this.draw();
    await playing;
    await this.#video.requestPictureInPicture();
    return true;
  }

  draw() {
    const { title, figure, stale, times, series } = this.content();
    const width = this.window?.innerWidth || FloatingGraph.SIZE.width;
    const height = this.window?.innerHeight || FloatingGraph.SIZE.height;
    const scale = this.window?.devicePixelRatio ?? 2;
    [this.#canvas.width, this.#canvas.height] = [width * scale, height * scale];
    this.#canvas.ariaLabel = `${title} ${stale ? "stale" : figure}`;
    const pen = this.#canvas.getContext("2d");
    if (!pen) return;
    pen.scale(scale, scale);
    pen.fillStyle = themed("--card");
    pen.fillRect(0, 0, width, height);

    const top = 34;
    /** @param {number} ratio */
    const y = (ratio) => height - 2 - ratio * (height - top - 2);
    pen.fillStyle = themed("--line");
    for (const ratio of [0, 0.5, 1]) pen.fillRect(0, y(ratio), width, 1);
    series.forEach(({ values, metric }, number) => {
      pen.beginPath();
      values.forEach((value, at) => {
        const x = width * (1 + (times[at] - times[times.length - 1]) / FloatingGraph.SECONDS);
        if (value !== null) pen[values[at - 1] == null ? "moveTo" : "lineTo"](x, y(value));
      });
      pen.lineWidth = 2;
      pen.setLineDash(metric === "awake" ? [5, 4] : []);
      pen.strokeStyle = stale ? themed("--faint") : seriesColour(number);
      pen.stroke();
    });

    pen.font = "600 18px system-ui, sans-serif";
    pen.fillStyle = themed(stale ? "--alarm" : "--text");
    const right = stale ? "STALE" : figure;
    const taken = pen.measureText(right).width;
    pen.fillText(right, width - taken - 8, 23);
    pen.font = "14px system-ui, sans-serif";
    pen.fillStyle = themed("--text");
    pen.fillText(title, 8, 23, Math.max(width - taken - 24, 1));
  }
}
