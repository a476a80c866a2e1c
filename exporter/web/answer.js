// The top of the page: what is working and for whom, and what needs attention.
"use strict";

class Answer {
  static MAX_WARNINGS = 3;

  #warnings = new SteadyList(findElement("#warnings", HTMLElement), () => makeElement("li", "warning", makeElement("a")));

  /** @param {Summary} summary */
  update({ headline, warnings, cards }) {
    setText(findElement("#headline", HTMLElement), headline);
    // A card can be far down the page, so its alarms also stand here.
    const alarms = cards.filter((card) => card.alarms.length > 0).map((card) => ({ text: `${card.device ?? "The host"}: ${card.alarms.join(" · ")}` }));
    /** @type {Summary["warnings"]} */
    const all = [...warnings, ...alarms];
    const shown = all.slice(0, Answer.MAX_WARNINGS);
    this.#warnings.update(shown.map(({ application, text }) => application ?? text)).forEach((item, index) => {
      const { application, text } = shown[index];
      const [link] = item.getElementsByTagName("a");
      if (application) link.href = choiceUrl(application);
      setText(link, text);
    });
    const others = all.slice(shown.length);
    findElement("#more-warnings", HTMLElement).hidden = others.length === 0;
    setText(findElement("#more-warnings summary", HTMLElement), `${others.length} more ${others.length === 1 ? "warning" : "warnings"}`);
    setItems(findElement("#more-warnings ul", HTMLElement), others.map(({ text }) => [text]));
  }
}
