// Asks for the server's token, and keeps it until the tab is closed.
"use strict";

/** @param {string} token Returns why no server can have this token, or "". The rules are those of exporter/http/token.cc. */
function findTokenFault(token) {
  if (token === "") return "Enter the token.";
  if (token.length > 8192) return `A token has at most 8192 characters, but this one has ${token.length}.`;
  if (/\s/.test(token)) return "A token is one word, but this one contains a space.";
  return /[^!-~]/.test(token) ? "A token has only ASCII letters, digits and signs, but this one has another character." : "";
}

class Login {
  #form = findElement("#login", HTMLFormElement);
  #field = findElement("#token", HTMLInputElement);
  // Several servers may share an origin behind a proxy.
  #key = `accelstat token ${location.pathname}`;
  #token = "";

  /** @param {() => void} onEntered */
  constructor(onEntered) {
    try {
      this.#token = sessionStorage.getItem(this.#key) ?? "";
    } catch {
      // If storage is blocked, the user enters the token again after each page load.
    }
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      const token = this.#field.value.trim();
      const fault = findTokenFault(token);
      if (fault) return this.#ask(fault);
      this.#token = token;
      this.#form.reset();
      this.#form.hidden = true;
      document.body.classList.remove("locked");
      onEntered();
      sessionStorage.setItem(this.#key, this.#token);
    });
  }

  get isAsking() {
    return !this.#form.hidden;
  }

  /** @returns {Record<string, string>} */
  get headers() {
    return this.#token ? { Authorization: `Bearer ${this.#token}` } : {};
  }

  /** @param {Response} response Shows the form if the token is missing, or is why the request failed. */
  askIfNeeded({ status, headers }) {
    // The browser itself handles a proxy's password prompt.
    if (status === 401 && headers.get("WWW-Authenticate")?.startsWith("Bearer")) {
      this.#ask(this.#token ? "The token was refused." : "This server needs a token.");
    } else if (this.#token && (status === 400 || status === 431)) {
      this.#ask(`The request was refused with status ${status}. The token may be too long for the server or a proxy.`);
    }
  }

  /** @param {string} reason */
  #ask(reason) {
    setText(findElement("#login span", HTMLElement), reason);
    this.#form.hidden = false;
    document.body.classList.add("locked");
    this.#field.focus();
    this.#field.select();
  }
}
