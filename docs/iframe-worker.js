// Browsers start no Worker for a page that is opened from disk, so there the theme's search runs in a hidden frame.
// The plugin `offline` fetches a script for this from another host, unless it finds one with this file's name.
if (location.protocol === "file:") {
  window.Worker = class extends EventTarget {
    #scope;

    constructor(address) {
      super();
      const frame = document.createElement("iframe");
      frame.hidden = true;
      frame.srcdoc = `<script src="${new URL(address, location)}"></script>`;
      this.#scope = new Promise((resolve) => {
        frame.onload = () => {
          frame.contentWindow.postMessage = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
          resolve(frame.contentWindow);
        };
      });
      document.body.append(frame);
    }

    async postMessage(message) {
      const data = structuredClone(message);
      (await this.#scope).dispatchEvent(new MessageEvent("message", { data }));
    }
  };
}
