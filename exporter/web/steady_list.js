// A list whose items do not move while the user points at one, so that a click hits what was aimed at.
"use strict";

/** @template {HTMLElement} Item */
class SteadyList {
  // A pointer that has rested this long is no longer aiming.
  static HOLD_MILLISECONDS = 60_000;

  /** @type {HTMLElement | undefined} The item under the pointer, in whichever list. */
  static #pointed;
  static #pointedAt = 0;

  #container;
  #makeItem;
  /** @type {Map<string, Item>} */
  #items = new Map();

  /**
   * @param {HTMLElement} container
   * @param {(key: string) => Item} makeItem
   */
  constructor(container, makeItem) {
    this.#container = container;
    this.#makeItem = makeItem;
    container.addEventListener("pointermove", ({ target }) => {
      const item = [...this.#items.values()].find((one) => target instanceof Node && one.contains(target));
      if (item) [SteadyList.#pointed, SteadyList.#pointedAt] = [item, Date.now()];
    });
    container.addEventListener("pointerleave", SteadyList.release);
  }

  /** Lets all lists move again. Call this when the user asks for another order or selection. */
  static release() {
    SteadyList.#pointed = undefined;
  }

  /** @param {() => void} draw If it changes the height of what is above the pointed item, the page scrolls by as much. */
  static keepPointedItemStill(draw) {
    if (Date.now() - SteadyList.#pointedAt > SteadyList.HOLD_MILLISECONDS) SteadyList.release();
    const item = SteadyList.#pointed;
    const before = item?.getBoundingClientRect().top ?? 0;
    draw();
    const moved = item?.checkVisibility() ? item.getBoundingClientRect().top - before : 0;
    if (moved !== 0) window.scrollBy(0, moved);
  }

  /**
   * Returns an item for each key. While the list is held, new items go last, and those that are gone are only marked.
   * @param {string[]} keys
   */
  update(keys) {
    const held = this.#container.contains(SteadyList.#pointed ?? null);
    const wanted = new Set(keys);
    for (const [key, item] of this.#items) {
      item.classList.toggle("gone", !wanted.has(key));
      if (held || wanted.has(key)) continue;
      item.remove();
      this.#items.delete(key);
    }
    return keys.map((key, index) => {
      const item = this.#items.get(key) ?? this.#container.appendChild(this.#makeItem(key));
      this.#items.set(key, item);
      const inItsPlace = this.#container.children[index];
      if (!held && inItsPlace !== item) this.#container.insertBefore(item, inItsPlace ?? null);
      return item;
    });
  }
}
