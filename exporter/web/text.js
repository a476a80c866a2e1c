// Formatting and DOM helpers. External text reaches the page only as text nodes, never as HTML.
"use strict";

const UNKNOWN = "–";

/** @param {number | null | undefined} ratio */
function percent(ratio) {
  if (ratio == null) return UNKNOWN;
  // Never round a little work down to 0%.
  const little = ratio >= 0.0001 && ratio < 0.0095;
  return `${little ? Math.max(ratio * 100, 0.1).toFixed(1) : Math.round(ratio * 100)}%`;
}

/** @param {number | null | undefined} count */
function bytes(count) {
  if (count == null) return UNKNOWN;
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let unit = 0;
  for (; count >= 999.5; unit++) count /= 1024;
  return `${count.toFixed(unit > 0 && count < 99.95 ? 1 : 0)} ${units[unit]}`;
}

/**
 * @param {string} unit
 * @param {number} scale
 * @param {number} digits The number of decimals for values below 100.
 * @returns {(value: number | null | undefined) => string}
 */
function inUnit(unit, scale, digits) {
  return (value) =>
    value == null ? UNKNOWN : `${(value / scale).toFixed(value / scale < 99.95 ? digits : 0)}${unit}`;
}

const WORDS_FOR_KEYS = new Map([["dec", "decoder"], ["enc", "encoder"], ["gfx", "graphics"], ["neuroncore", "NeuronCore"]]);

/** @param {string} key A name from a driver or a runtime, such as `model_code`. */
function inWords(key) {
  return WORDS_FOR_KEYS.get(key) ?? key.replaceAll("_", " ");
}

// Sorts worker-2 before worker-10.
const compareNames = new Intl.Collator("en", { numeric: true }).compare;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function makeElement(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * @template {Element} Type
 * @param {string} selector
 * @param {new () => Type} type
 */
function findElement(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page has no element ${selector}`);
  return element;
}

/**
 * Leaves a text that has not changed alone, so that the user can select it.
 * @param {Element} element
 * @param {string} text
 */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Replaces a list's items only if their text has changed, so that the user can select it.
 * @param {Element} list
 * @param {(Node | string)[][]} contents
 */
function setItems(list, contents) {
  const items = contents.map((content) => makeElement("li", "", ...content));
  if (list.textContent !== items.map((item) => item.textContent).join("")) list.replaceChildren(...items);
}

/** @param {string} name A custom property from page.css. */
function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}
