// Shows a device's load in a small always-on-top window. Browser support for such windows varies.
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

  #canvas = makeElement("canvas");
  /** @type {Window | null} */
  #window = null;
  /** @type {HTMLVideoElement | null} */
  #video = null;

  /** @param {() => FloatContent} content */
  constructor(content) {
    this.content = content;
  }

  /** The open window, or null. Its timers are not throttled while the page is hidden. */
  get window() {
    return this.#window?.closed === false ? this.#window : null;
  }

  get isOpen() {
    return this.window !== null || (this.#video !== null && document.pictureInPictureElement === this.#video);
  }

  /** Tries document picture-in-picture, video picture-in-picture and a pop-up. Returns false if all fail. */
  async open() {
    this.#canvas = makeElement("canvas");
    const { width, height } = FloatingGraph.SIZE;
    const methods = [
      async () => this.#fill(await window.documentPictureInPicture?.requestWindow(FloatingGraph.SIZE)),
      () => this.#openAsVideo(),
      async () => this.#fill(window.open("", "", `popup,width=${width},height=${height}`)),
    ];
    for (const method of methods) {
      if (await method().catch(() => false)) return true;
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
    // The window gets its data from this page, and would freeze without the page.
    window.addEventListener("pagehide", () => opened.close());
    this.draw();
    return true;
  }

  // Safari supports only video picture-in-picture, as do other browsers over plain HTTP.
  async #openAsVideo() {
    if (!document.pictureInPictureEnabled) return false;
    this.#video = makeElement("video");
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
    const context = this.#canvas.getContext("2d");
    if (!context) return;
    context.scale(scale, scale);
    context.fillStyle = themeValue("--card");
    context.fillRect(0, 0, width, height);

    const top = 34;
    /** @param {number} ratio */
    const y = (ratio) => height - 2 - ratio * (height - top - 2);
    context.fillStyle = themeValue("--line");
    for (const ratio of [0, 0.5, 1]) context.fillRect(0, y(ratio), width, 1);
    series.forEach(({ values, metric }, number) => {
      context.beginPath();
      values.forEach((value, at) => {
        const x = width * (1 + (times[at] - times[times.length - 1]) / FloatingGraph.SECONDS);
        if (value !== null) context[values[at - 1] == null ? "moveTo" : "lineTo"](x, y(value));
      });
      context.lineWidth = 2;
      context.setLineDash(metric === "awake" ? [5, 4] : []);
      context.strokeStyle = stale ? themeValue("--faint") : seriesColour(number);
      context.stroke();
    });

    context.font = "600 18px system-ui, sans-serif";
    context.fillStyle = themeValue(stale ? "--alarm" : "--text");
    const right = stale ? "STALE" : figure;
    const taken = context.measureText(right).width;
    context.fillText(right, width - taken - 8, 23);
    context.font = "14px system-ui, sans-serif";
    context.fillStyle = themeValue("--text");
    context.fillText(title, 8, 23, Math.max(width - taken - 24, 1));
  }
}
