// Asks for the server's token, and keeps it until the tab is closed.
"use strict";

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
      this.#token = this.#field.value.trim();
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

  ask() {
    findElement("#login span", HTMLElement).textContent = this.#token ? "The token was refused." : "This server needs a token.";
    this.#form.hidden = false;
    document.body.classList.add("locked");
    this.#field.focus();
  }
}
