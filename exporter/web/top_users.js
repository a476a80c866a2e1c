// The line of a device's card that names the processes that use the device most.
"use strict";

class TopUsers {
  static MAX_NAMED = 3;

  #list = makeElement("ul");
  #rest = makeElement("span");
  #items = new SteadyList(this.#list, (key) => makeElement("li", "", makeChoiceLink(key), " ", makeElement("b")));
  element = makeElement("div", "users", this.#list, this.#rest);

  /**
   * @param {Device} device
   * @param {Snapshot} snapshot
   */
  update(device, snapshot) {
    const holders = rankHolders(device, snapshot);
    // An app is named together with its processes.
    const namedWithApp = new Set(holders.flatMap(({ process }) => process.members));
    const users = holders.filter(({ process, known }) => known || !namedWithApp.has(process.pid ?? -1));
    const named = users.slice(0, TopUsers.MAX_NAMED);
    this.#items.update(named.map(({ process }) => keyOf(process))).forEach((item, index) => {
      const { process, known, text } = named[index];
      const members = findMembers(process, snapshot).map(nameOf).join(", ");
      const name = process.pod || process.tag ? fullNameOf(process) : nameOf(process);
      setText(item.children[0], members ? `${name} (with ${members})` : name);
      setText(item.children[1], known ? text : "load unknown");
    });
    const others = users.length - named.length;
    setText(this.#rest, users.length === 0 ? "No process is known to use this device." : others > 0 ? `and ${others} more` : "");
  }
}
