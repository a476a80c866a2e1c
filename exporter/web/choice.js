// The process that the user has chosen. The URL holds the choice, so reloading, Back and shared links keep it.
"use strict";

/** @param {string} key A process's key, or empty for all processes. */
function choiceUrl(key) {
  return key ? `#${new URLSearchParams({ process: key })}` : "#";
}

/** @param {string} key Returns a link that chooses the process. */
function makeChoiceLink(key) {
  return Object.assign(makeElement("a"), { href: choiceUrl(key) });
}

class Choice {
  #select = findElement("#application", HTMLSelectElement);
  #options = new SteadyList(this.#select, (key) => new Option("", key));
  /** @type {Process | undefined} The chosen process as it was last seen. */
  #lastSeen;

  /** @param {() => void} redraw */
  constructor(redraw) {
    this.#select.addEventListener("change", () => this.choose(this.#select.value));
    window.addEventListener("hashchange", () => {
      redraw();
      if (this.key) window.scrollTo(0, 0);
    });
  }

  /** The chosen process's key, or empty if all processes are shown. */
  get key() {
    return new URLSearchParams(location.hash.slice(1)).get("process") ?? "";
  }

  /** @param {string} key */
  choose(key) {
    location.hash = choiceUrl(key);
  }

  /** @param {Process[]} processes Returns the chosen process, if it is among them. */
  update(processes) {
    const { key } = this;
    const chosen = processes.find((process) => keyOf(process) === key);
    this.#lastSeen = chosen ?? (this.#lastSeen && keyOf(this.#lastSeen) === key ? this.#lastSeen : undefined);
    const name = this.#lastSeen ? fullNameOf(this.#lastSeen) : Choice.#nameInKey(key);

    const names = new Map(processes.map((process) => [keyOf(process), fullNameOf(process)]));
    if (key) names.set(key, name);
    const options = [["", "all processes"], ...[...names].sort((a, b) => compareNames(a[1], b[1]))];
    this.#options.update(options.map(([value]) => value)).forEach((option, index) => setText(option, options[index][1]));
    if (this.#select.value !== key) this.#select.value = key;

    const banner = findElement("#choice", HTMLElement);
    banner.hidden = !key;
    banner.classList.toggle("warning", !chosen);
    const message = chosen ? `The page shows only ${name}.` : `${name} has exited, or no longer uses an accelerator.`;
    setText(findElement("#choice span", HTMLElement), message);
    return chosen;
  }

  /** @param {string} key See keyOf(). */
  static #nameInKey(key) {
    const [, pid, name] = /^([1-9]\d*):[^:]*:(.+)$/s.exec(key) ?? [];
    return pid ? `${name} (PID ${pid})` : "The chosen process";
  }
}
